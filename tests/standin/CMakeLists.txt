# A CUDA driver, a HIP runtime and their compilers, which run generated kernels on the host. standin.h describes them.

# The digest rebuilds the compiler when the prelude changes, and with that voids every kernel it has kept.
set(prelude_files prelude.cuh kernel.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude_files})
foreach(name IN LISTS prelude_files)
  file(READ ${name} text)
  string(SHA256 prelude_digest "${prelude_digest}${text}")
endforeach()

# Always GCC, since clang's UBSan does not check the alignment of a copied struct, which is what a wide access is.
find_program(TARRY_STANDIN_COMPILER g++ REQUIRED)

# The second has the name by which CUDA 12's NVRTC is looked for.
foreach(library tarry_standin_nvrtc tarry_standin_nvrtc_12)
  add_library(${library} SHARED nvrtc.c translate.c)
  target_compile_definitions(${library} PRIVATE
    HOST_COMPILER="${TARRY_STANDIN_COMPILER}"
    PRELUDE="${CMAKE_CURRENT_SOURCE_DIR}/prelude.cuh"
    PRELUDE_DIGEST="${prelude_digest}"
    KERNEL_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/kernels")
endforeach()
set_target_properties(tarry_standin_nvrtc_12 PROPERTIES
  OUTPUT_NAME nvrtc SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY cuda-12)
add_dependencies(test_host tarry_standin_nvrtc_12)
target_compile_definitions(test_host PRIVATE TARRY_STANDIN_NVRTC_12="$<TARGET_FILE:tarry_standin_nvrtc_12>")

set(driver_sources block.c capture.c copy.c device.c graph.c launch.c memory.c module.c registered.c stream.c)
add_library(tarry_standin_cuda SHARED ${driver_sources})
target_compile_definitions(tarry_standin_cuda PRIVATE WARP_WIDTH=32)

# cuBLAS, cuSOLVER and cuFFT in one file; libraries/queue.h describes them.
file(GLOB sources CONFIGURE_DEPENDS libraries/*.c)
add_library(tarry_standin_libraries SHARED ${sources})
target_link_libraries(tarry_standin_libraries PRIVATE tarry_standin_cuda m)
add_dependencies(test_host tarry_standin_libraries)
target_compile_definitions(test_host PRIVATE TARRY_STANDIN_LIBRARIES="$<TARGET_FILE:tarry_standin_libraries>")

set(libraries tarry_standin_nvrtc tarry_standin_nvrtc_12 tarry_standin_cuda tarry_standin_libraries)

# One library is both the HIP runtime and hiprtc, as in HIP 5.
if(TARRY_HIP_FOUND)
  add_library(tarry_standin_hip SHARED ${driver_sources} hip.c hiprtc.c)
  target_compile_definitions(tarry_standin_hip PRIVATE WARP_WIDTH=64)
  target_link_libraries(tarry_standin_hip PRIVATE tarry_standin_nvrtc tarry_hip_headers)
  list(APPEND libraries tarry_standin_hip)
endif()

# Neither sanitizers nor shadow stacks can follow the scheduler from one fiber to another, and a tail call
# would drop the frame that a fiber comes back to.
set_source_files_properties(block.c PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fcf-protection=none;-fno-optimize-sibling-calls")

foreach(library IN LISTS libraries)
  target_compile_definitions(${library} PRIVATE _GNU_SOURCE)
  target_include_directories(${library} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# The stand-in's own tests, which show that it catches the faults it is there to catch.
add_executable(test_standin tests/fixture.c tests/kernels.c tests/streams.c)
target_compile_definitions(test_standin PRIVATE _GNU_SOURCE)
target_include_directories(test_standin PRIVATE ..)
target_include_directories(test_standin SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(test_standin PRIVATE tarry_standin_cuda tarry_standin_nvrtc PkgConfig::criterion)
add_test(NAME standin.itself COMMAND test_standin)
set_tests_properties(standin.itself PROPERTIES ENVIRONMENT "ASAN_OPTIONS=abort_on_error=1")
