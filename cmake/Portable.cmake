# With WARPHEAT_PORTABLE, statically links every library but glibc and libgcc_s, which comes with glibc.
#
# Most of the built libraries are loaded into other programs, which may have an older C++ library or
# another LLVM. So what is linked in is also hidden. libgcc_s stays shared, because a process
# must have only one unwinder.

set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
find_library(WARPHEAT_LZ4 lz4 REQUIRED)
find_library(WARPHEAT_ZLIB z REQUIRED)
find_library(WARPHEAT_ZSTD zstd REQUIRED)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)

get_target_property(libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM libraries REPLACE ^ZLIB::.* ${WARPHEAT_ZLIB})
list(TRANSFORM libraries REPLACE ^zstd::.* ${WARPHEAT_ZSTD})
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")

add_link_options($<$<LINK_LANGUAGE:CXX>:-static-libstdc++> -Wno-unused-command-line-argument
                 LINKER:--exclude-libs,libstdc++.a:liblz4.a,--gc-sections,--strip-all)
# Before glibc 2.34, these are libraries of their own.
link_libraries(dl pthread rt)
set(CMAKE_SKIP_BUILD_RPATH ON)
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
