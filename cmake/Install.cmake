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
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.git|\\.cache)/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
