# The benchmark. It calls the driver and NVRTC itself, for the baselines that it times beside Tarry.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tarry_bench ${sources})
target_compile_definitions(tarry_bench PRIVATE _GNU_SOURCE)
target_link_libraries(tarry_bench PRIVATE tarry::tarry CUDA::cuda_driver CUDA::nvrtc Threads::Threads m)

add_executable(tarry_bench_steps steps.cpp)
target_link_libraries(tarry_bench_steps PRIVATE tarry::tarry)
