# The Python package. It is laid out in python/ in the build folder, which PYTHONPATH can name.

file(GLOB sources CONFIGURE_DEPENDS core/*.c)
add_library(tarry_python MODULE ${sources})
target_include_directories(tarry_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(tarry_python PRIVATE tarry::static)

# Each call crosses several of these files.
get_target_property(optimises_at_link tarry_objects INTERPROCEDURAL_OPTIMIZATION_RELEASE)
set_target_properties(tarry_python PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${optimises_at_link})

# The module holds its own copy of the library and hides it, so that it cannot be mixed with another.
target_link_options(tarry_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${PROJECT_BINARY_DIR}/python/tarry)
set_target_properties(tarry_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  C_VISIBILITY_PRESET hidden
  # Where their wheels put NVIDIA's libraries and OpenBLAS, which the library opens by their bare names.
  INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../scipy_openblas32/lib" BUILD_WITH_INSTALL_RPATH ON)

file(MAKE_DIRECTORY ${package})
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tarry tarry/*.py tarry/*.pyi tarry/py.typed)
foreach(name IN LISTS names)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tarry/${name} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS tarry_python DESTINATION tarry COMPONENT python EXCLUDE_FROM_ALL)
