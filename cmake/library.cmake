# The shared and static libraries, linked from one set of objects.

# What every source file of the library is compiled with.
add_library(tarry_internal INTERFACE)
target_include_directories(tarry_internal INTERFACE include src . kernels)
target_include_directories(tarry_internal SYSTEM INTERFACE
  ${TARRY_UTHASH_DIR} ${TARRY_XXHASH_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(tarry_internal INTERFACE
  _GNU_SOURCE
  TARRY_PLAIN_PROTOTYPES
  TARRY_WITH_CUDA=$<BOOL:${CUDAToolkit_FOUND}>
  TARRY_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(tarry_internal INTERFACE tarry_hip_headers)
target_compile_options(tarry_internal INTERFACE -fno-semantic-interposition)

file(GLOB_RECURSE kernel_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernels kernels/*)
list(TRANSFORM kernel_names PREPEND ${PROJECT_SOURCE_DIR}/kernels/ OUTPUT_VARIABLE kernel_files)
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} "-Dnames=${kernel_names}" -Doutput=${PROJECT_BINARY_DIR}/embedded.c
          -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/kernels
  DEPENDS ${kernel_files} cmake/embed.cmake
  COMMENT "Embedding kernels/"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS base/*.c jit/*/*.c src/*/*.c)
add_library(tarry_objects OBJECT ${sources} embedded.c)
target_link_libraries(tarry_objects PRIVATE tarry_internal)

# GCC would clear and copy structs with `rep stos` and `rep movs`, whose start-up is half the cost of a new node.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_compile_options(tarry_objects PRIVATE -mstringop-strategy=libcall)
endif()

set(tarry_extra_objects "")
include(cmake/cpu.cmake)
set(objects $<TARGET_OBJECTS:tarry_objects> ${tarry_extra_objects})

add_library(tarry SHARED ${objects})
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(tarry PRIVATE LINKER:--version-script=${exports})
set_target_properties(tarry PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

# An archive has no version script. Its objects are merged into one, which lets the internal symbols be local.
# Names with a dot are the optimiser's own copies of functions.
add_executable(tarry_merged ${objects})
target_link_options(tarry_merged PRIVATE -r -nostdlib -fno-sanitize=all)
add_custom_command(
  OUTPUT tarry.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tarry_* --keep-global-symbol=!*.*
          $<TARGET_FILE:tarry_merged> tarry.o
  DEPENDS tarry_merged
  VERBATIM)
add_library(tarry_static STATIC tarry.o)
set_target_properties(tarry_static PROPERTIES OUTPUT_NAME tarry EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library tarry tarry_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
endforeach()
add_library(tarry::tarry ALIAS tarry)
add_library(tarry::static ALIAS tarry_static)

# A public call crosses several small modules, so inlining between them shows in its latency. The merged object
# is machine code, which any compiler can link.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_optimise_at_link)
if(can_optimise_at_link AND NOT TARRY_SANITIZE)
  set_target_properties(tarry_objects tarry tarry_merged PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON INTERPROCEDURAL_OPTIMIZATION "${tarry_is_release_by_default}")
  target_link_options(tarry_merged PRIVATE $<$<C_COMPILER_ID:GNU>:-flinker-output=nolto-rel> -fPIC)
endif()
