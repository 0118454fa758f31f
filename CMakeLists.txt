cmake_minimum_required(VERSION 3.22)
project(tarry VERSION 0.1.0 DESCRIPTION "A lazy array engine" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)

find_package(CUDAToolkit)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c jit/*.c)
add_library(tarry SHARED ${sources})
target_include_directories(tarry PUBLIC include PRIVATE src . ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(tarry PRIVATE _GNU_SOURCE TARRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(tarry PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
