find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Reading and writing are libraries, so that the tests can call them without the solver.
set(text_sources csv_writer.cpp text.cpp)
add_library(btd_text STATIC ${text_sources})
target_include_directories(btd_text PUBLIC .)
target_link_libraries(btd_text PUBLIC btd::btd PRIVATE btd_warnings)
add_subdirectory(input)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM sources ${text_sources})
list(FILTER sources EXCLUDE REGEX "^input/")
add_executable(btd_cli ${sources})
set_target_properties(btd_cli PROPERTIES OUTPUT_NAME btd)
target_include_directories(btd_cli PRIVATE .)
target_compile_definitions(btd_cli PRIVATE BTD_VERSION="${PROJECT_VERSION}")
target_link_libraries(btd_cli
  PRIVATE btd_precompiled btd_input btd_text btd_warnings CLI11::CLI11 nlohmann_json::nlohmann_json)

if(BTD_HAS_MPI)
  target_compile_definitions(btd_cli PRIVATE BTD_WITH_MPI)
  target_link_libraries(btd_cli PRIVATE MPI::MPI_CXX)
endif()

if(BTD_INSTALL)
  install(TARGETS btd_cli RUNTIME)
endif()
