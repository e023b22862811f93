# The program finds lib/warpheat relative to its own path, so an installation can be moved.
include(CMakePackageConfigHelpers)

set(manuals ${PROJECT_BINARY_DIR}/warpheat.1 ${PROJECT_BINARY_DIR}/warpheat.bash)
add_custom_command(
  OUTPUT ${manuals}
  COMMAND warpheat --man-page > warpheat.1
  COMMAND warpheat --completion > warpheat.bash
  DEPENDS warpheat)
add_custom_target(manuals ALL DEPENDS ${manuals})
write_basic_package_version_file(WarpheatConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(PROGRAMS $<TARGET_FILE:warpheat> DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpheat DESTINATION lib)
install(FILES include/warpheat.h DESTINATION include)
install(FILES cmake/WarpheatConfig.cmake cmake/WarpheatTarget.cmake ${PROJECT_BINARY_DIR}/WarpheatConfigVersion.cmake
        DESTINATION lib/cmake/Warpheat)
install(FILES ${PROJECT_BINARY_DIR}/warpheat.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/warpheat.bash DESTINATION share/bash-completion/completions RENAME warpheat)
install(FILES CHANGELOG.md LICENSE DESTINATION share/doc/warpheat)
install(DIRECTORY docs/ DESTINATION share/doc/warpheat)
if(WARPHEAT_LICENSES)
  install(DIRECTORY ${WARPHEAT_LICENSES}/ DESTINATION share/doc/warpheat/licenses)
endif()

set(CPACK_PACKAGE_NAME warpheat)
set(CPACK_PACKAGE_CONTACT "Warpheat developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Profile-guided optimization and coverage for GPU code")
set(CPACK_PACKAGE_DESCRIPTION "For CUDA, HIP and OpenMP kernels, with Clang or nvcc.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-tools-22, liboffload-22-dev, libomp-22-dev, lld-22")
if(WARPHEAT_PORTABLE)
  set(CPACK_GENERATOR DEB)
  # CPack would ask dpkg, which the machine may lack.
  string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
  string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
  set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
  set(CPACK_DEBIAN_COMPRESSION_LEVEL 1)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, libc6 (>= 2.28), libgcc-s1 | libgcc1")
  string(PREPEND CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-22, libclang-rt-22-dev, ")
else()
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, libllvm22, liblz4-1")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, libclang-rt-22-dev")
endif()
include(CPack)
