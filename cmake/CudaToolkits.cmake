# The CPU device and the timer share structures with CUDA, whose layouts change between major versions. So each
# is built once for the main toolkit, as cpu.so and timer.so, and again for each further one, as cpu-cuda12.so
# and so on. src/support/CudaVersions.h finds them.
set(WARPHEAT_MORE_TOOLKITS "" CACHE STRING "Folders of CUDA toolkits of other major versions to support as well")

set(more_cuda_versions "")
# These two lists cover all toolkits. One set of stubs serves them all, since an unused stub does no harm.
set(cuda_header_folders ${CUDAToolkit_INCLUDE_DIRS})
set(cudart_archives $<TARGET_FILE:CUDA::cudart_static>)

# Sets `result` to the path of a file in the toolkit at `root`, in NVIDIA's layout or in conda's.
function(find_in_toolkit result root name)
  file(GLOB targets ${root}/targets/*)
  find_file(found ${name} PATHS ${root} ${root}/extras/CUPTI ${targets} PATH_SUFFIXES include lib64 lib
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  if(NOT found)
    message(FATAL_ERROR "WARPHEAT_MORE_TOOLKITS names ${root}, which has no ${name}. A toolkit needs the headers "
                        "and libraries of cudart and CUPTI.")
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Defines cudaN::toolkit and cudaN::cupti, like CMake's own targets for the main toolkit.
function(add_toolkit root)
  find_in_toolkit(header ${root} cuda.h)
  file(STRINGS ${header} definition REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${definition}")
  math(EXPR major "${version} / 1000")
  if(major EQUAL CUDAToolkit_VERSION_MAJOR OR major IN_LIST more_cuda_versions)
    message(STATUS "Ignoring ${root}, since another toolkit already provides CUDA ${major}")
    return()
  endif()
  if(major LESS 12 OR CUDAToolkit_VERSION_MAJOR LESS 12)
    message(FATAL_ERROR "CUDA 11 cannot be combined with another toolkit; clear WARPHEAT_MORE_TOOLKITS, or use "
                        "toolkits of CUDA 12 or later")
  endif()
  find_in_toolkit(cudart ${root} libcudart_static.a)
  find_in_toolkit(cupti ${root} libcupti.so.${major})
  find_in_toolkit(cupti_header ${root} cupti.h)
  cmake_path(GET header PARENT_PATH headers)
  cmake_path(GET cupti_header PARENT_PATH cupti_headers)

  add_library(cuda${major}::toolkit INTERFACE IMPORTED)
  target_include_directories(cuda${major}::toolkit INTERFACE ${headers})
  add_library(cuda${major}::cupti SHARED IMPORTED)
  set_target_properties(cuda${major}::cupti PROPERTIES IMPORTED_LOCATION ${cupti})
  target_include_directories(cuda${major}::cupti INTERFACE ${cupti_headers} ${headers})

  set(more_cuda_versions ${more_cuda_versions} ${major} PARENT_SCOPE)
  set(cuda_header_folders ${cuda_header_folders} ${headers} PARENT_SCOPE)
  set(cudart_archives ${cudart_archives} ${cudart} PARENT_SCOPE)
endfunction()

foreach(root IN LISTS WARPHEAT_MORE_TOOLKITS)
  add_toolkit(${root})
endforeach()

# Builds the module `target` for each further toolkit too. The sources whose paths start with the regular
# expression `uses_cuda` are compiled again, and the other objects are shared.
function(build_for_more_toolkits target uses_cuda)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^(${uses_cuda})")
  set(objects "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,[.]o$>")
  foreach(major IN LISTS more_cuda_versions)
    set(copy ${target}-cuda${major})
    add_library(${copy} MODULE ${sources} "$<FILTER:${objects},EXCLUDE,/${target}[.]dir/([.]/)?(${uses_cuda})>")
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES LINK_OPTIONS BUILD_WITH_INSTALL_RPATH
                     INSTALL_RPATH)
      get_property(value TARGET ${target} PROPERTY ${property})
      list(TRANSFORM value REPLACE "^CUDA::" cuda${major}::)
      set_property(TARGET ${copy} PROPERTY ${property} ${value})
    endforeach()
    # clang-tidy would check a file once for each of its commands.
    set_target_properties(${copy} PROPERTIES DEFINE_SYMBOL ${target}_EXPORTS EXPORT_COMPILE_COMMANDS OFF)
    get_target_property(precompiled ${target} PRECOMPILE_HEADERS)
    if(precompiled)
      target_precompile_headers(${copy} REUSE_FROM ${target})
    endif()
    add_dependencies(${copy} ${target})
  endforeach()
endfunction()
