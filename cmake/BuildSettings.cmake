# How btd's own programs are compiled. None of this reaches a project that links btd::btd.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  # The published timings are those of the plain -O2 that most users build with.
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  find_program(BTD_CCACHE ccache)
  if(BTD_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${BTD_CCACHE}")
  endif()
endif()

add_library(btd_warnings INTERFACE)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Clang's -Wconversion takes in -Wsign-conversion and GCC's does not: both get GCC's meaning.
  target_compile_options(btd_warnings INTERFACE
    -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wshadow
    # The macros of Catch2 and Google Benchmark use __COUNTER__.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>
    $<$<BOOL:${BTD_WARNINGS_AS_ERRORS}>:-Werror>)
endif()

if(BTD_SANITIZE)
  # UBSan's checks on every pointer take a quarter of the compile time, and ASan finds most of
  # what they would.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-sanitize=null,alignment,object-size,vptr,pointer-overflow)
  # Line tables are all that a sanitizer's report needs, and far cheaper than full debug info.
  add_compile_options(${sanitizers} -O1 -g1 -UNDEBUG -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
