# A user's project, which knows Tarry only as an installed package.

cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)
find_package(tarry 1.0 REQUIRED)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
configure_file(consumer.c consumer.cpp COPYONLY)
foreach(language c cpp)
  foreach(library tarry static)
    add_executable(consumer_${language}_${library} consumer.${language})
    target_link_libraries(consumer_${language}_${library} PRIVATE tarry::${library})
  endforeach()
endforeach()
