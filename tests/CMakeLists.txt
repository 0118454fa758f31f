# The test programs, and their runs:
#   suite/, examples/  on every back end
#   threads/, unload/  the same; the first also under ThreadSanitizer
#   internal/          on every back end, through the library's internal headers
#   gpu/               on every GPU back end
#   cpp/               on the CPU and real GPUs; one file is compiled by nvcc
#   host/              once, with the CPU as the device
#   faults/            on the CPU and the stand-in, with each allocation, compile and driver call failing in turn
#   soak/              by hand
#   install/           once, against an installed copy
# The back ends are `cpu`, `standin` (generated CUDA source run on the host) and `cuda` (a real GPU of either
# vendor; skipped without one). `standin_hip` is the stand-in as a HIP runtime.

pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
set(caches ${CMAKE_CURRENT_BINARY_DIR}/caches)

add_library(tarry_test_support OBJECT support/check.c support/scratch.c
  support/reference.c support/reference_operations.c)
target_include_directories(tarry_test_support PUBLIC .)
target_compile_definitions(tarry_test_support PUBLIC _GNU_SOURCE TARRY_WITH_CUDA=$<BOOL:${CUDAToolkit_FOUND}>)
target_link_libraries(tarry_test_support PUBLIC
  tarry::tarry tarry_hip_headers PkgConfig::criterion Threads::Threads ${CMAKE_DL_LIBS} m)

foreach(folder suite gpu host examples)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE tarry_test_support)
endforeach()

target_link_libraries(test_examples PRIVATE PkgConfig::stb)
target_compile_definitions(test_examples PRIVATE TARRY_EXAMPLES="$<TARGET_FILE_DIR:image_prep>")
add_dependencies(test_examples image_prep equalise heat option_price quantise mixed_precision frame_loop spectrogram wave)

add_library(tarry_test_plain OBJECT support/plain.c)
target_include_directories(tarry_test_plain PUBLIC . ../include)
target_compile_definitions(tarry_test_plain PUBLIC _GNU_SOURCE)
target_link_libraries(tarry_test_plain PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Linked statically, so that it can stand between the library and the drivers that it opens. Its allocator
# runs before a sanitizer has started, and its relays read arguments that were not passed.
file(GLOB sources CONFIGURE_DEPENDS faults/*.c)
add_executable(test_faults ${sources})
target_link_libraries(test_faults PRIVATE tarry_test_plain tarry::static)
target_link_options(test_faults PRIVATE LINKER:--wrap=dlopen,--wrap=dlsym)
set_source_files_properties(faults/allocator.c faults/relay.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS threads/*.c)
add_executable(test_threads ${sources})
target_link_libraries(test_threads PRIVATE tarry_test_plain tarry::tarry)

# Linked with the library's objects, whose internal functions neither library exports.
file(GLOB sources CONFIGURE_DEPENDS internal/*.c)
add_executable(test_internal ${sources})
target_link_libraries(test_internal PRIVATE tarry_test_plain tarry_internal $<TARGET_FILE:tarry_merged> m)
add_dependencies(test_internal tarry_merged)

add_executable(unload_host unload/host.c)
target_link_libraries(unload_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
foreach(library tarry static)
  add_library(unload_with_${library} MODULE unload/plugin.c)
  target_link_libraries(unload_with_${library} PRIVATE tarry::${library})
endforeach()

add_executable(soak soak/main.c soak/steps.c)
target_link_libraries(soak PRIVATE tarry::tarry Threads::Threads)

add_subdirectory(fuzz)

add_executable(require_gpu support/require_gpu.c)
target_link_libraries(require_gpu PRIVATE tarry::tarry)

# Tests in host/ set up their own environment, from these paths.
target_compile_definitions(test_host PRIVATE TARRY_LIBRARY="$<TARGET_FILE:tarry>")
if(CUDAToolkit_FOUND)
  add_subdirectory(standin)
  foreach(program test_host test_faults test_threads test_internal)
    add_dependencies(${program} tarry_standin_cuda tarry_standin_nvrtc tarry_standin_libraries)
  endforeach()
  target_compile_definitions(test_host PRIVATE
    TARRY_STANDIN_CUDA="$<TARGET_FILE:tarry_standin_cuda>"
    TARRY_STANDIN_NVRTC="$<TARGET_FILE:tarry_standin_nvrtc>"
    TARRY_REAL_NVRTC="$<TARGET_FILE:CUDA::nvrtc>")
  set(standin_back_end standin)
endif()
set(gpu_back_ends ${standin_back_end} cuda)
if(TARGET tarry_standin_hip)
  add_dependencies(test_host tarry_standin_hip)
  target_compile_definitions(test_host PRIVATE TARRY_STANDIN_HIP="$<TARGET_FILE:tarry_standin_hip>")
  set(hip_back_end standin_hip)
endif()

set(cpu_environment TARRY_DEVICE=cpu)
set(standin_environment TARRY_DEVICE=cuda:0
  TARRY_CUDA_DRIVER=$<TARGET_FILE:tarry_standin_cuda> TARRY_NVRTC=$<TARGET_FILE:tarry_standin_nvrtc>)
foreach(library CUBLAS CUFFT CUSOLVER)
  list(APPEND standin_environment TARRY_${library}=$<TARGET_FILE:tarry_standin_libraries>)
endforeach()
set(standin_hip_environment TARRY_DEVICE=hip:0
  TARRY_HIP_RUNTIME=$<TARGET_FILE:tarry_standin_hip> TARRY_HIPRTC=$<TARGET_FILE:tarry_standin_hip>)
set(cuda_launcher require_gpu)

# Criterion notices a leak only if it ends the test with a signal.
# GCC 12's ASan misjudges where a loaded library's thread-local block lies, and its leak check then crashes at random.
set(sanitizer_environment
  ASAN_OPTIONS=abort_on_error=1:handle_sigill=1:allocator_may_return_null=1:protect_shadow_gap=0:intercept_tls_get_addr=0
  LSAN_OPTIONS=print_suppressions=0
  TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0
  UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1)

# Every run starts with an empty disk cache of its own.
add_test(NAME empty_caches COMMAND ${CMAKE_COMMAND} -E rm -rf ${caches})
set_tests_properties(empty_caches PROPERTIES FIXTURES_SETUP caches)

# Gives a run its back end's environment, and any further variables.
function(configure_run run back_end)
  set_tests_properties(${run} PROPERTIES
    ENVIRONMENT "${${back_end}_environment};TARRY_CACHE_DIR=${caches}/${run};${sanitizer_environment};${ARGN}"
    FIXTURES_REQUIRED caches
    SKIP_RETURN_CODE 77
    TIMEOUT 1800)
endfunction()

function(add_runs folder)
  foreach(back_end IN LISTS ARGN)
    set(run ${folder}.${back_end})
    add_test(NAME ${run} COMMAND ${${back_end}_launcher} $<TARGET_FILE:test_${folder}>)
    configure_run(${run} ${back_end})
  endforeach()
endfunction()

add_runs(suite cpu ${gpu_back_ends} ${hip_back_end})
# Sanitized runs are slow, so HIP's takes only what depends on the width of a warp or on the runtime.
if(hip_back_end AND TARRY_SANITIZE)
  set(hip_suites boxed custom dlpack fft functions inspect linalg memory outside products reductions
    reductions_layouts scan scatter select sort transfers windows)
  list(JOIN hip_suites | hip_suites)
  set_property(TEST suite.standin_hip APPEND PROPERTY ENVIRONMENT "CRITERION_TEST_PATTERN=@(${hip_suites})/*")
endif()
add_runs(gpu ${gpu_back_ends} ${hip_back_end})
add_runs(internal cpu ${gpu_back_ends} ${hip_back_end})
add_runs(host cpu)
add_runs(faults cpu ${standin_back_end})
add_runs(threads cpu ${gpu_back_ends})
add_runs(examples cpu ${gpu_back_ends})

# The suite again on a GPU's interpreter. Sanitizers would slow it too much, and tests/gpu runs it under them.
if(NOT TARRY_SANITIZE)
  foreach(back_end IN LISTS gpu_back_ends)
    add_test(NAME interpreted.${back_end} COMMAND ${${back_end}_launcher} $<TARGET_FILE:test_suite>)
    configure_run(interpreted.${back_end} ${back_end} TARRY_GPU_MODE=interpret)
  endforeach()
endif()

# The real compilers' sweeps for older and other GPUs are a run of their own. A sanitized build skips them.
if(standin_back_end AND NOT TARRY_SANITIZE)
  set(other_gpus "hiprtc/*|nvrtc/*_for_sm_75")
  set_property(TEST host.cpu APPEND PROPERTY ENVIRONMENT "CRITERION_TEST_PATTERN=!(${other_gpus})")
  add_test(NAME other_gpus.cpu COMMAND test_host --filter "@(${other_gpus})")
  configure_run(other_gpus.cpu cpu)
endif()

# These repeat what other runs test, for another target. `./dev test` leaves them to `./dev test --all`.
get_directory_property(repeats TESTS)
list(FILTER repeats INCLUDE REGEX "^(suite.standin_hip|interpreted.standin|other_gpus.cpu)$")
set_property(TEST ${repeats} PROPERTY LABELS repeat)

# Each vector width has maths functions of its own, and the suite meets only the widest. A sanitized build has none.
if(NOT TARRY_SANITIZE)
  foreach(width IN LISTS vector_widths)
    add_test(NAME numbers_${width}.cpu COMMAND test_suite --filter "@(ranges|reductions_products)/*")
    configure_run(numbers_${width}.cpu cpu TARRY_CPU_VECTORS=${width})
  endforeach()
endif()

# The real compilers build a packed kernel, and NVRTC meets an exit and passing threads.
# A sanitizer would only slow them.
if(standin_back_end AND NOT TARRY_SANITIZE)
  add_test(NAME internal.nvrtc COMMAND test_internal a_pack_compiles any_thread_may_exit passing_threads)
  configure_run(internal.nvrtc standin TARRY_NVRTC=$<TARGET_FILE:CUDA::nvrtc> TARRY_STANDIN_REAL_CUBINS=1)
endif()
if(hip_back_end AND NOT TARRY_SANITIZE)
  add_test(NAME internal.hiprtc COMMAND test_internal a_pack_compiles)
  configure_run(internal.hiprtc standin_hip TARRY_HIPRTC= TARRY_STANDIN_REAL_CUBINS=1 TARRY_STANDIN_GFX=gfx90a)
endif()

foreach(library tarry static)
  foreach(back_end cpu ${gpu_back_ends})
    set(run unload_with_${library}.${back_end})
    add_test(NAME ${run} COMMAND ${${back_end}_launcher} $<TARGET_FILE:unload_host> $<TARGET_FILE:unload_with_${library}>)
    configure_run(${run} ${back_end})
  endforeach()
endforeach()

# Only GCC's sanitizer runtime is a shared library that an interpreter can preload.
if(TARRY_BUILD_PYTHON AND (NOT TARRY_SANITIZE OR CMAKE_C_COMPILER_ID STREQUAL GNU))
  add_subdirectory(../bindings/python/tests python)
endif()

# It checks its own result, and needs the real driver.
if(TARGET cuda_program)
  add_test(NAME cuda_program.cuda COMMAND require_gpu $<TARGET_FILE:cuda_program>)
  set_tests_properties(cuda_program.cuda PROPERTIES
    ENVIRONMENT "TARRY_CACHE_DIR=${caches}/cuda_program;${sanitizer_environment}" SKIP_RETURN_CODE 77)
endif()

# A sanitized library links only into sanitized programs.
if(NOT TARRY_SANITIZE)
  find_program(TARRY_LUAJIT luajit REQUIRED)
  foreach(back_end cpu ${gpu_back_ends})
    add_test(NAME luajit.${back_end} COMMAND ${${back_end}_launcher} ${TARRY_LUAJIT} test.lua
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples/luajit)
    configure_run(luajit.${back_end} ${back_end} TARRY_LIBRARY=$<TARGET_FILE:tarry>)
  endforeach()

  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run.sh
                                ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/installed)
endif()

add_subdirectory(manual)
add_subdirectory(cpp)
