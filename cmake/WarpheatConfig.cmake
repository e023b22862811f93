include(${CMAKE_CURRENT_LIST_DIR}/WarpheatTarget.cmake)

if(NOT TARGET Warpheat::warpheat)
  get_filename_component(_warpheat ${CMAKE_CURRENT_LIST_DIR}/../../../bin/warpheat ABSOLUTE)
  add_executable(Warpheat::warpheat IMPORTED)
  set_target_properties(Warpheat::warpheat PROPERTIES IMPORTED_LOCATION ${_warpheat})
  unset(_warpheat)
endif()
