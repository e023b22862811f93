include(${CMAKE_CURRENT_LIST_DIR}/WarpheatTarget.cmake)

if(NOT TARGET Warpheat::warpheat)
  get_filename_component(_warpheat ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
  add_executable(Warpheat::warpheat IMPORTED)
  set_target_properties(Warpheat::warpheat PROPERTIES IMPORTED_LOCATION ${_warpheat}/bin/warpheat
                                                      WARPHEAT_HEADER ${_warpheat}/include/warpheat.h)
  unset(_warpheat)
endif()
