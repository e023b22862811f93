// What a device says of itself. Programs size their grids by these, so they are
// a GPU's and do not depend on the host. A feature that is not listed is
// absent.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Limits.h"
#include "cpu/cudart/Registry.h"
#include "cpu/ptx/Nvptx.h"

using namespace llvm;
using namespace warpheat::cpu;

static constexpr int ClockKilohertz = 1'980'000;
static constexpr int MemoryClockKilohertz = 2'619'000;

/// Passes each attribute, its field of \p All, and its value.
template <typename Visitor>
static void forEachAttribute(cudaDeviceProp &All, int Number, Visitor Visit) {
  const auto Held = lockRuntime();
  Visit(cudaDevAttrComputeCapabilityMajor, All.major,
        deviceComputeCapability() / 10);
  Visit(cudaDevAttrComputeCapabilityMinor, All.minor,
        deviceComputeCapability() % 10);
  Visit(cudaDevAttrPciBusId, All.pciBusID, Number);
  Visit(cudaDevAttrWarpSize, All.warpSize, ptx::WarpWidth);
  Visit(cudaDevAttrMultiProcessorCount, All.multiProcessorCount,
        NumMultiprocessors);
  Visit(cudaDevAttrMaxThreadsPerBlock, All.maxThreadsPerBlock,
        MaxThreadsPerBlock);
  Visit(cudaDevAttrMaxBlockDimX, All.maxThreadsDim[0], MaxBlockSize.X);
  Visit(cudaDevAttrMaxBlockDimY, All.maxThreadsDim[1], MaxBlockSize.Y);
  Visit(cudaDevAttrMaxBlockDimZ, All.maxThreadsDim[2], MaxBlockSize.Z);
  Visit(cudaDevAttrMaxGridDimX, All.maxGridSize[0], MaxGridSize.X);
  Visit(cudaDevAttrMaxGridDimY, All.maxGridSize[1], MaxGridSize.Y);
  Visit(cudaDevAttrMaxGridDimZ, All.maxGridSize[2], MaxGridSize.Z);
  Visit(cudaDevAttrMaxThreadsPerMultiProcessor, All.maxThreadsPerMultiProcessor,
        MaxThreadsPerMultiprocessor);
  Visit(cudaDevAttrMaxBlocksPerMultiprocessor, All.maxBlocksPerMultiProcessor,
        MaxBlocksPerMultiprocessor);
  Visit(cudaDevAttrMaxRegistersPerBlock, All.regsPerBlock,
        RegistersPerMultiprocessor);
  Visit(cudaDevAttrMaxRegistersPerMultiprocessor, All.regsPerMultiprocessor,
        RegistersPerMultiprocessor);
  Visit(cudaDevAttrMaxSharedMemoryPerBlock, All.sharedMemPerBlock,
        DefaultSharedPerBlock);
  Visit(cudaDevAttrMaxSharedMemoryPerBlockOptin, All.sharedMemPerBlockOptin,
        MaxSharedPerBlock);
  Visit(cudaDevAttrMaxSharedMemoryPerMultiprocessor,
        All.sharedMemPerMultiprocessor, SharedPerMultiprocessor);
  Visit(cudaDevAttrReservedSharedMemoryPerBlock, All.reservedSharedMemPerBlock,
        ReservedSharedPerBlock);
  Visit(cudaDevAttrTotalConstantMemory, All.totalConstMem, 64 << 10);
  Visit(cudaDevAttrL2CacheSize, All.l2CacheSize, 50 << 20);
  Visit(cudaDevAttrGlobalMemoryBusWidth, All.memoryBusWidth, 5120);
  Visit(cudaDevAttrMaxPitch, All.memPitch, INT32_MAX);
  Visit(cudaDevAttrTextureAlignment, All.textureAlignment, 512);
  Visit(cudaDevAttrAsyncEngineCount, All.asyncEngineCount, 1);
  Visit(cudaDevAttrUnifiedAddressing, All.unifiedAddressing, 1);
  Visit(cudaDevAttrCanMapHostMemory, All.canMapHostMemory, 1);
  Visit(cudaDevAttrManagedMemory, All.managedMemory, 1);
  Visit(cudaDevAttrConcurrentManagedAccess, All.concurrentManagedAccess, 1);
  Visit(cudaDevAttrStreamPrioritiesSupported, All.streamPrioritiesSupported, 1);
  Visit(cudaDevAttrCooperativeLaunch, All.cooperativeLaunch, 1);
#if CUDART_VERSION < 12000
  int CanRegister = 0;
  int HasPools = 0;
#else
  int &HasPools = All.memoryPoolsSupported;
  int &CanRegister = All.hostRegisterSupported;
#endif
  Visit(cudaDevAttrHostRegisterSupported, CanRegister, 1);
  Visit(cudaDevAttrMemoryPoolsSupported, HasPools, 1);
#if CUDART_VERSION < 13000
  int &Clock = All.clockRate;
  int &MemoryClock = All.memoryClockRate;
#else
  int Clock = 0;
  int MemoryClock = 0;
#endif
  Visit(cudaDevAttrClockRate, Clock, ClockKilohertz);
  Visit(cudaDevAttrMemoryClockRate, MemoryClock, MemoryClockKilohertz);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Properties, int Number) {
  if (const cudaError_t Missing = checkDevice(Number))
    return record(Missing);
  cudaDeviceProp All = {.name = "Warpheat CPU device",
                        .totalGlobalMem = totalMemory()};
  forEachAttribute(All, Number, [](cudaDeviceAttr, auto &Field, int Value) {
    Field = Value;
  });
  return record(give(Properties, All));
}

cudaError_t cudaDeviceGetPCIBusId(char *Text, int Size, int Number) {
  if (const cudaError_t Missing = checkDevice(Number))
    return record(Missing);
  return record(invalidUnless(
      Text && Size > 0 &&
      std::snprintf(Text, Size, "0000:%02X:00.0", Number) < Size));
}

cudaError_t cudaDeviceGetAttribute(int *Result, cudaDeviceAttr Wanted,
                                   int Number) {
  if (const cudaError_t Missing = checkDevice(Number))
    return record(Missing);
  cudaDeviceProp Unused;
  int Found = 0;
  forEachAttribute(Unused, Number,
                   [&](cudaDeviceAttr Attribute, auto &, int Value) {
                     if (Attribute == Wanted)
                       Found = Value;
                   });
  return record(Wanted > 0 && Wanted < cudaDevAttrMax ? give(Result, Found)
                                                      : cudaErrorInvalidValue);
}
