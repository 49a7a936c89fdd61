find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_executable(btd_cli ${sources})
set_target_properties(btd_cli PROPERTIES OUTPUT_NAME btd)
target_include_directories(btd_cli PRIVATE .)
target_compile_definitions(btd_cli PRIVATE BTD_VERSION="${PROJECT_VERSION}")
target_link_libraries(btd_cli
  PRIVATE btd::btd btd_warnings CLI11::CLI11 nlohmann_json::nlohmann_json)

if(BTD_INSTALL)
  install(TARGETS btd_cli RUNTIME)
endif()
