cmake_minimum_required(VERSION 3.25)

# The device library and the runtime are bitcode, which only this Clang writes.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(Warpheat VERSION 0.1.0 LANGUAGES C CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "Warpheat is built with Clang 22; configure with CXX=clang++-22")
endif()

option(WARPHEAT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WARPHEAT_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

file(REAL_PATH ${CMAKE_CXX_COMPILER} clang_path)
cmake_path(GET clang_path PARENT_PATH clang_folder)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS ${clang_folder}/..)
find_package(CLI11 REQUIRED)
find_package(CUDAToolkit 11.8 REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-designated-field-initializers
                    $<$<BOOL:${WARPHEAT_WERROR}>:-Werror>)
include_directories(src)

add_subdirectory(src)
if(WARPHEAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
