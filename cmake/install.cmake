# What is installed: the libraries, the headers, a CMake package and a pkg-config file. The tree can be moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tarry)

install(TARGETS tarry tarry_static EXPORT tarry-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tarry TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT tarry-targets NAMESPACE tarry:: DESTINATION ${package_dir})
write_basic_package_version_file(tarry-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/tarry-config.cmake ${PROJECT_BINARY_DIR}/tarry-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tarry.pc.in tarry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tarry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
