// What a device says of itself. Programs size their grids by these, so they are
// a GPU's and do not depend on the host. A feature that is not listed is
// absent.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Limits.h"
#include "cpu/cudart/Registry.h"
#include "cpu/ptx/Nvptx.h"
#include "cpu/texture/Texture.h"

using namespace llvm;
using namespace warpheat::cpu;

static constexpr int ClockKilohertz = 1'980'000;
static constexpr int MemoryClockKilohertz = 2'619'000;

template <typename Visitor>
static void forEachTextureLimit(cudaDeviceProp &All, Visitor Visit) {
  constexpr int MaxCubeLayers =
      MaxTextureLayers / texture::CubeFaces * texture::CubeFaces;
  Visit(cudaDevAttrTextureAlignment, All.textureAlignment, TextureAlignment);
  Visit(cudaDevAttrTexturePitchAlignment, All.texturePitchAlignment,
        TexturePitchAlignment);
  Visit(cudaDevAttrSurfaceAlignment, All.surfaceAlignment, TextureAlignment);
  Visit(cudaDevAttrMaxTexture1DWidth, All.maxTexture1D, MaxTexture2D.X);
  Visit(cudaDevAttrMaxTexture2DWidth, All.maxTexture2D[0], MaxTexture2D.X);
  Visit(cudaDevAttrMaxTexture2DHeight, All.maxTexture2D[1], MaxTexture2D.Y);
  Visit(cudaDevAttrMaxTexture3DWidth, All.maxTexture3D[0], MaxTexture3D.X);
  Visit(cudaDevAttrMaxTexture3DHeight, All.maxTexture3D[1], MaxTexture3D.Y);
  Visit(cudaDevAttrMaxTexture3DDepth, All.maxTexture3D[2], MaxTexture3D.Z);
  Visit(cudaDevAttrMaxTexture1DLayeredWidth, All.maxTexture1DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture1DLayeredLayers, All.maxTexture1DLayered[1],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxTexture2DLayeredWidth, All.maxTexture2DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DLayeredHeight, All.maxTexture2DLayered[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DLayeredLayers, All.maxTexture2DLayered[2],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxTextureCubemapWidth, All.maxTextureCubemap,
        MaxTextureSide);
  Visit(cudaDevAttrMaxTextureCubemapLayeredWidth,
        All.maxTextureCubemapLayered[0], MaxTextureSide);
  Visit(cudaDevAttrMaxTextureCubemapLayeredLayers,
        All.maxTextureCubemapLayered[1], MaxCubeLayers);
  Visit(cudaDevAttrMaxTexture3DWidthAlt, All.maxTexture3DAlt[0],
        MaxDeepTexture3D.X);
  Visit(cudaDevAttrMaxTexture3DHeightAlt, All.maxTexture3DAlt[1],
        MaxDeepTexture3D.Y);
  Visit(cudaDevAttrMaxTexture3DDepthAlt, All.maxTexture3DAlt[2],
        MaxDeepTexture3D.Z);
  Visit(cudaDevAttrMaxTexture1DMipmappedWidth, All.maxTexture1DMipmap,
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DMipmappedWidth, All.maxTexture2DMipmap[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DMipmappedHeight, All.maxTexture2DMipmap[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DGatherWidth, All.maxTexture2DGather[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DGatherHeight, All.maxTexture2DGather[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DLinearWidth, All.maxTexture2DLinear[0],
        MaxTexture2D.X);
  Visit(cudaDevAttrMaxTexture2DLinearHeight, All.maxTexture2DLinear[1],
        MaxPitchedTextureHeight);
  Visit(cudaDevAttrMaxTexture2DLinearPitch, All.maxTexture2DLinear[2],
        MaxTexturePitch);
  Visit(cudaDevAttrMaxSurface1DWidth, All.maxSurface1D, MaxTextureSide);
  Visit(cudaDevAttrMaxSurface2DWidth, All.maxSurface2D[0], MaxTexture2D.X);
  Visit(cudaDevAttrMaxSurface2DHeight, All.maxSurface2D[1], MaxTexture2D.Y);
  Visit(cudaDevAttrMaxSurface3DWidth, All.maxSurface3D[0], MaxTexture3D.X);
  Visit(cudaDevAttrMaxSurface3DHeight, All.maxSurface3D[1], MaxTexture3D.Y);
  Visit(cudaDevAttrMaxSurface3DDepth, All.maxSurface3D[2], MaxTexture3D.Z);
  Visit(cudaDevAttrMaxSurface1DLayeredWidth, All.maxSurface1DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurface1DLayeredLayers, All.maxSurface1DLayered[1],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxSurface2DLayeredWidth, All.maxSurface2DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurface2DLayeredHeight, All.maxSurface2DLayered[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurface2DLayeredLayers, All.maxSurface2DLayered[2],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxSurfaceCubemapWidth, All.maxSurfaceCubemap,
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurfaceCubemapLayeredWidth,
        All.maxSurfaceCubemapLayered[0], MaxTextureSide);
  Visit(cudaDevAttrMaxSurfaceCubemapLayeredLayers,
        All.maxSurfaceCubemapLayered[1], MaxCubeLayers);
#if CUDART_VERSION < 13000
  int &LinearWidth = All.maxTexture1DLinear;
#else
  int LinearWidth = 0;
#endif
  Visit(cudaDevAttrMaxTexture1DLinearWidth, LinearWidth,
        MaxLinearTextureBytes / texture::WidestTexel);
}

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
  Visit(cudaDevAttrMaxPersistingL2CacheSize, All.persistingL2CacheMaxSize,
        32000 << 10);
  Visit(cudaDevAttrMaxAccessPolicyWindowSize, All.accessPolicyMaxWindowSize,
        128 << 20);
  Visit(cudaDevAttrGlobalMemoryBusWidth, All.memoryBusWidth, 5120);
  Visit(cudaDevAttrMaxPitch, All.memPitch, INT32_MAX);
  forEachTextureLimit(All, Visit);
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
  unsigned PoolHandles = 0;
#else
  int &HasPools = All.memoryPoolsSupported;
  unsigned &PoolHandles = All.memoryPoolSupportedHandleTypes;
  int &CanRegister = All.hostRegisterSupported;
#endif
  Visit(cudaDevAttrHostRegisterSupported, CanRegister, 1);
  Visit(cudaDevAttrMemoryPoolsSupported, HasPools, 1);
  Visit(cudaDevAttrMemoryPoolSupportedHandleTypes, PoolHandles,
        cudaMemHandleTypePosixFileDescriptor);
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
