# Supports FetchContent and add_subdirectory. Warpheat needs Clang 22 whatever the
# enclosing project uses, so it gets a build tree of its own.
include(ExternalProject)
include(${CMAKE_CURRENT_LIST_DIR}/WarpheatTarget.cmake)

find_program(WARPHEAT_CLANG clang-22 REQUIRED)
find_program(WARPHEAT_CLANGXX clang++-22 REQUIRED)
find_package(CUDAToolkit REQUIRED)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
ExternalProject_Add(warpheat-build
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}
  BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/build
  CMAKE_ARGS -DCMAKE_C_COMPILER=${WARPHEAT_CLANG} -DCMAKE_CXX_COMPILER=${WARPHEAT_CLANGXX}
             -DCUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/.. -DWARPHEAT_TESTS=OFF -DWARPHEAT_WERROR=OFF
  # `optimize --build` and `cover --build` must not mistake these files for the project's and rebuild them.
  BUILD_COMMAND env -u LD_PRELOAD ${CMAKE_COMMAND} --build . --target warpheat --parallel ${cores}
  BUILD_ALWAYS ON
  INSTALL_COMMAND "")

add_executable(Warpheat::warpheat IMPORTED GLOBAL)
set_target_properties(Warpheat::warpheat PROPERTIES IMPORTED_LOCATION ${CMAKE_CURRENT_BINARY_DIR}/build/bin/warpheat
                                                    WARPHEAT_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/include/warpheat.h)
add_dependencies(Warpheat::warpheat warpheat-build)
