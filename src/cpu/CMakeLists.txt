# The scheduler, which knows nothing of CUDA.
add_library(warpheat-cpu-run OBJECT
  run/Block.cpp run/Calls.cpp run/Faults.cpp run/Interrupt.cpp run/Launch.cpp run/LaunchCounts.cpp
  run/Path.cpp run/Print.cpp run/Rounding.cpp run/Stop.cpp run/Warp.cpp)
target_link_libraries(warpheat-cpu-run PUBLIC warpheat-support Boost::context)
# ASan cannot follow Boost.Context's low-level stack switches.
target_compile_options(warpheat-cpu-run PRIVATE $<$<BOOL:${WARPHEAT_SANITIZE}>:-fno-sanitize=address>)

add_library(cpu MODULE
  Image.cpp Program.cpp Submodule.cpp
  amdgpu/Amdgpu.cpp amdgpu/HostCalls.cpp amdgpu/Lanes.cpp amdgpu/Math.cpp amdgpu/Records.cpp
  cudart/Allocations.cpp cudart/ArrayCopies.cpp cudart/Arrays.cpp cudart/CallSite.cpp cudart/Copy.cpp
  cudart/Captures.cpp cudart/Device.cpp cudart/DeviceRuntime.cpp cudart/Driver.cpp
  cudart/Entry.cpp cudart/Errors.cpp cudart/GraphEdges.cpp cudart/GraphMemory.cpp cudart/GraphNodes.cpp
  cudart/GraphUpdates.cpp cudart/Graphs.cpp cudart/Kernels.cpp cudart/Memory.cpp cudart/NodeCalls.cpp
  cudart/NodeKinds.cpp cudart/Pools.cpp cudart/Properties.cpp cudart/Registry.cpp cudart/SaveCounts.cpp
  cudart/Sharing.cpp cudart/StreamCopies.cpp cudart/Streams.cpp cudart/TextureObjects.cpp
  driver/Contexts.cpp driver/Copy.cpp driver/Functions.cpp driver/Images.cpp driver/Libraries.cpp
  driver/Memory.cpp driver/Modules.cpp driver/Streams.cpp
  driver/Devices.cpp driver/Errors.cpp driver/Links.cpp driver/Textures.cpp driver/VirtualMemory.cpp
  hip/Calls.cpp hip/Modules.cpp hip/Properties.cpp
  libraries/Handles.cpp libraries/Nvml.cpp libraries/Transfers.cpp
  lower/Accesses.cpp lower/Arithmetic.cpp lower/Convergence.cpp lower/Counters.cpp lower/Emit.cpp
  lower/LibraryCalls.cpp lower/Lockstep.cpp lower/Lower.cpp lower/SharedLayout.cpp lower/SharedMemory.cpp
  lower/WaitLoops.cpp
  matrix/DotProducts.cpp matrix/Elements.cpp matrix/Fragments.cpp matrix/Instruction.cpp
  matrix/Moves.cpp matrix/Product.cpp
  ptx/Bits.cpp ptx/Collective.cpp ptx/Float.cpp ptx/Intrinsics.cpp ptx/Memory.cpp ptx/Nvptx.cpp
  ptx/Matrix.cpp ptx/MatrixIntrinsics.cpp ptx/NarrowFloats.cpp ptx/Video.cpp
  ptx/SpecialRegisters.cpp ptx/Textures.cpp ptx/Translator.cpp
  texture/Calls.cpp texture/Cubemap.cpp texture/Fetch.cpp texture/Handles.cpp
  texture/LevelOfDetail.cpp texture/Texels.cpp
  ../runtime/linux/System.cpp)
target_link_libraries(cpu PRIVATE warpheat-cpu-run warpheat-lift CUDA::toolkit)
target_precompile_headers(cpu PRIVATE <llvm/IR/IRBuilder.h>)
set_source_files_properties(libraries/Handles.cpp PROPERTIES
  COMPILE_OPTIONS "--embed-dir=${CMAKE_CURRENT_BINARY_DIR}/..;-Wno-c23-extensions"
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/../library-calls.txt)
# Programs call the runtime from their own destructors.
target_compile_options(cpu PRIVATE -fno-c++-static-destructors)
# The library's calls to itself must not reach the program's stubs of the same names.
target_link_options(cpu PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL LINKER:--no-undefined)

# The driver's library has a folder of its own, so that only programs that ask for it find it.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
  target_sources(cpu PRIVATE driver/Graphs.cpp driver/Nodes.cpp)
  include(${PROJECT_SOURCE_DIR}/cmake/DriverFunctions.cmake)
  write_driver_functions(${CMAKE_CURRENT_BINARY_DIR}/DriverFunctions.def)
  add_library(cpu-driver SHARED driver/Forwarders.cpp driver/Unsupported.cpp)
  target_include_directories(cpu-driver SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(cpu-driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${library_folder}/cpu-driver)
  target_link_libraries(cpu-driver PRIVATE ${CMAKE_DL_LIBS})
  # A library in front of the driver must not see the driver's calls to itself.
  target_link_options(cpu-driver PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:--no-undefined)
  add_dependencies(cpu-driver cpu)
endif()

# No other source may depend on CUDA's headers; tests/lit/install/toolkits.test checks that.
build_for_more_toolkits(cpu "cudart/|driver/|hip/|libraries/|texture/|ptx/Textures")
