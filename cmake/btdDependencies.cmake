# Finds what btd::btd links to, for the source tree and for an installed package alike.
# Sets `targets_var` to the targets, or `problem_var` to the reason why btd cannot be used.
function(btd_find_dependencies targets_var problem_var)
  set(${problem_var} "" PARENT_SCOPE)

  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    set(${problem_var}
      "btd needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}."
      PARENT_SCOPE)
    return()
  endif()

  # A parent project may have brought its own Eigen.
  if(NOT TARGET Eigen3::Eigen)
    # Asking find_package for 3.4 would reject Eigen 5, so the version is checked afterwards.
    find_package(Eigen3 QUIET NO_MODULE)
    if(NOT Eigen3_FOUND)
      set(${problem_var}
        "btd needs Eigen 3.4 or later. Install it, or add its prefix to CMAKE_PREFIX_PATH."
        PARENT_SCOPE)
      return()
    elseif(Eigen3_VERSION VERSION_LESS 3.4)
      set(${problem_var}
        "btd needs Eigen 3.4 or later, but ${Eigen3_DIR} holds ${Eigen3_VERSION}." PARENT_SCOPE)
      return()
    endif()
  endif()
  set(targets Eigen3::Eigen)

  if(BTD_OPENMP OR NOT DEFINED BTD_OPENMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      list(APPEND targets OpenMP::OpenMP_CXX)
    else()
      message(STATUS "btd: OpenMP was not found, so the solver will use one thread")
    endif()
  endif()
  set(${targets_var} ${targets} PARENT_SCOPE)
endfunction()
