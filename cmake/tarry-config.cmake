# find_package(tarry) gives the targets tarry::tarry, which is shared, and tarry::static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/tarry-targets.cmake")
