# What the sources promise to callers and to each other. These read the sources, and need no build.

foreach(script record includes rings prototypes)
  add_test(NAME interface.${script} COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py)
endforeach()
