# Finds Python. Without a CUDA Toolkit, it takes the two headers that the library needs from NVIDIA's wheels,
# which are among the package's build requirements.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

if(NOT CUDAToolkit_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia.cu13 as cuda; print(*cuda.__path__, sep=';')"
                  OUTPUT_VARIABLE wheels OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_path(TARRY_WHEEL_CUDA_DIR cuda.h PATHS ${wheels} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
  find_path(TARRY_WHEEL_NVRTC_DIR nvrtc.h PATHS ${wheels} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
  if(TARRY_WHEEL_CUDA_DIR AND TARRY_WHEEL_NVRTC_DIR)
    set(CUDAToolkit_FOUND TRUE)
    set(CUDAToolkit_VERSION "13, from NVIDIA's wheels")
    set(CUDAToolkit_INCLUDE_DIRS ${TARRY_WHEEL_CUDA_DIR} ${TARRY_WHEEL_NVRTC_DIR})
    set(CUDAToolkit_LIBRARY_DIR /usr/local/cuda/lib64)
  endif()
endif()
