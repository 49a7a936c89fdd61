# The entry point of find_package(btd).
include("${CMAKE_CURRENT_LIST_DIR}/btdDependencies.cmake")
btd_find_dependencies(btd_DEPENDENCIES btd_NOT_FOUND_MESSAGE)
if(btd_NOT_FOUND_MESSAGE)
  set(btd_FOUND FALSE)
elseif(NOT TARGET btd::btd)
  include("${CMAKE_CURRENT_LIST_DIR}/btdTargets.cmake")
  target_link_libraries(btd::btd INTERFACE ${btd_DEPENDENCIES})
endif()
