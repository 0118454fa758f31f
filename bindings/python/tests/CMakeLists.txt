# The package's runs, on each back end. This folder is added by tests/CMakeLists.txt, whose settings it uses.

# The stand-in compiles each kernel slowly, so it runs only the tests of devices, streams and memory.
set(standin_selection test_exchange.py test_exports.py test_guest.py test_runtime.py test_shared_memory.py)

if(TARRY_SANITIZE)
  # The interpreter is not sanitized, and does not free everything at exit. Its stacks are deep, and slow to record.
  foreach(runtime asan ubsan)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${runtime}.so
                    OUTPUT_VARIABLE ${runtime} OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
  list(TRANSFORM sanitizer_environment APPEND :detect_leaks=0:malloc_context_size=8 REGEX ^ASAN)
  list(APPEND sanitizer_environment LD_PRELOAD=${asan}:${ubsan} PYTHONMALLOC=malloc)
  # These spend minutes in other libraries or in long loops. The plain build runs them.
  set(cpu_selection beside_numpy dask libraries loops random_loops stencils)
  list(TRANSFORM cpu_selection REPLACE .+ --ignore=test_\\0.py)
else()
  list(APPEND standin_selection test_differential.py test_loops.py test_stencils.py)
endif()

foreach(back_end cpu ${gpu_back_ends})
  set(run python.${back_end})
  add_test(NAME ${run} COMMAND ${${back_end}_launcher} ${Python_EXECUTABLE} -m pytest -q --capture=sys ${${back_end}_selection}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  configure_run(${run} ${back_end} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  set_property(TEST ${run} PROPERTY COST 100) # it is long and keeps to one core, so it starts first
endforeach()
