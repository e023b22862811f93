# Finds the LLVM that belongs to the compiler, and defines warpheat-llvm to link it.

file(REAL_PATH ${CMAKE_CXX_COMPILER} clang_path)
cmake_path(SET llvm_prefix NORMALIZE ${clang_path}/../..)
# A prefix such as conda's also holds the libraries that LLVM and Warpheat need.
list(APPEND CMAKE_PREFIX_PATH ${llvm_prefix})
# No version is asked for, because LLVM's package would refuse any other minor version.
find_package(LLVM CONFIG QUIET HINTS ${llvm_prefix})
if(NOT LLVM_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  unset(LLVM_DIR CACHE)
  message(FATAL_ERROR "LLVM 22's headers and libraries are not in ${llvm_prefix}; install them "
                      "(Debian: llvm-22-dev, conda-forge: llvmdev=22, ROCm: rocm-llvm-dev), or set LLVM_DIR")
endif()

# The plugin's classes would need LLVM's RTTI, which not every Clang has.
if(WARPHEAT_PORTABLE OR NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

if(TARGET LLVM AND NOT WARPHEAT_PORTABLE)
  set(llvm_libraries LLVM)
else()
  llvm_map_components_to_libnames(llvm_libraries
    bitreader bitwriter coverage debuginfodwarf irreader linker nativecodegen NVPTXCodeGen objcopy orcjit passes)
endif()

# A target with the property WARPHEAT_LOADED_BY_CLANG gets LLVM's symbols from the Clang that
# loads it. A second copy of LLVM would have separate options and analysis keys.
add_library(warpheat-llvm INTERFACE)
foreach(library ${llvm_libraries})
  target_link_libraries(warpheat-llvm INTERFACE
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:WARPHEAT_LOADED_BY_CLANG>>>:${library}>)
endforeach()
