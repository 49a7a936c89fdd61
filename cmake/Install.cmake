# Install rules, and the CPack archive that is made from them.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/btd")
write_basic_package_version_file(btdConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/btd TYPE INCLUDE)
install(TARGETS btd EXPORT btdTargets)
install(EXPORT btdTargets NAMESPACE btd:: DESTINATION "${package_dir}")
install(FILES
  cmake/btdConfig.cmake
  cmake/btdDependencies.cmake
  "${PROJECT_BINARY_DIR}/btdConfigVersion.cmake"
  DESTINATION "${package_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/btd")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR "The btd authors")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_SOURCE_GENERATOR TGZ)
  # The ignore list holds regular expressions, and a path may hold characters such as "+".
  foreach(folder IN ITEMS SOURCE BINARY)
    string(REGEX REPLACE "[^A-Za-z0-9/]" "." ${folder}_pattern "${PROJECT_${folder}_DIR}")
  endforeach()
  set(CPACK_SOURCE_IGNORE_FILES "/__pycache__(/|$)" "^${BINARY_pattern}(/|$)"
    "^${SOURCE_pattern}/(build[^/]*|\\.git|\\.[a-z_]*cache)(/|$)")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
