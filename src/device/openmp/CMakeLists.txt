# OpenMP's device runtime, as TRIPLE/libompdevice.a. This folder is a project of
# its own too, and needs only Clang 22.
cmake_minimum_required(VERSION 3.25)
project(WarpheatOpenMpDevice LANGUAGES CXX)

function(add_device_runtime triple)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  set(name ompdevice-${triple})
  add_library(${name} STATIC
    Barriers.cpp DynamicLoops.cpp Environment.cpp Kernel.cpp Locks.cpp ManyCaptures.cpp
    Parallel.cpp Queries.cpp Reductions.cpp SharedStack.cpp StaticLoops.cpp Tasks.cpp ${arg_SOURCES})
  # The library is bitcode, which the link compiles for any GPU of that triple. With
  # -ffreestanding it could not be inlined. With -flto's summaries, the link would drop entry
  # points before LLVM's optimizer adds calls to them, and a kernel would lose its workers.
  target_compile_options(${name} PRIVATE
    --target=${triple} -emit-llvm -std=c++20 -O2 -g0 -nogpulib -nostdlibinc -fno-exceptions
    -fno-rtti -fno-sanitize=all -fvisibility=hidden ${arg_OPTIONS})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME ompdevice ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${triple})
  if(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES
      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${triple})
  endif()
endfunction()

set_source_files_properties(ManyCaptures.cpp PROPERTIES COMPILE_OPTIONS "-Xclang;-disable-llvm-passes")
add_device_runtime(nvptx64-nvidia-cuda SOURCES Nvptx.cpp OPTIONS --cuda-feature=+ptx63)
add_device_runtime(amdgcn-amd-amdhsa
  SOURCES Amdgpu.cpp AmdgpuHeap.cpp AmdgpuPrint.cpp
  OPTIONS "SHELL:-Xclang -mcode-object-version=none")
