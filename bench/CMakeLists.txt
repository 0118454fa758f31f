# The benchmark. It calls the driver and NVRTC itself, for the baselines that it times beside Tarry.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tarry_bench ${sources})
target_compile_definitions(tarry_bench PRIVATE _GNU_SOURCE)
target_link_libraries(tarry_bench PRIVATE tarry::tarry CUDA::cuda_driver CUDA::nvrtc Threads::Threads m)

add_executable(tarry_bench_steps steps.cpp)
target_link_libraries(tarry_bench_steps PRIVATE tarry::tarry)

# For fit_boxes.py: the benchmark, with a copy of the library in which the environment sets the costs of boxes.
add_executable(tarry_bench_boxes EXCLUDE_FROM_ALL ${sources} ${PROJECT_SOURCE_DIR}/jit/plan/box_search.c
  $<FILTER:$<TARGET_OBJECTS:tarry_objects>,EXCLUDE,box_search> ${tarry_extra_objects})
target_compile_definitions(tarry_bench_boxes PRIVATE FITTING_BOXES)
target_link_libraries(tarry_bench_boxes PRIVATE
  tarry_internal CUDA::cuda_driver CUDA::nvrtc Threads::Threads ${CMAKE_DL_LIBS} m)
get_target_property(optimises_at_link tarry_objects INTERPROCEDURAL_OPTIMIZATION_RELEASE)
set_target_properties(tarry_bench_boxes PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${optimises_at_link})
