// The properties that a device reports. Programs size their grids by them, so
// the values are a GPU's and do not depend on the host. A feature that is not
// listed is reported as absent.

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
static void forEachTextureLimit(cudaDeviceProp &Props, Visitor Visit) {
  constexpr int MaxCubeLayers =
      MaxTextureLayers / texture::CubeFaces * texture::CubeFaces;
  Visit(cudaDevAttrTextureAlignment, Props.textureAlignment, TextureAlignment);
  Visit(cudaDevAttrTexturePitchAlignment, Props.texturePitchAlignment,
        TexturePitchAlignment);
  Visit(cudaDevAttrSurfaceAlignment, Props.surfaceAlignment, TextureAlignment);
  Visit(cudaDevAttrMaxTexture1DWidth, Props.maxTexture1D, MaxTexture2D.X);
  Visit(cudaDevAttrMaxTexture2DWidth, Props.maxTexture2D[0], MaxTexture2D.X);
  Visit(cudaDevAttrMaxTexture2DHeight, Props.maxTexture2D[1], MaxTexture2D.Y);
  Visit(cudaDevAttrMaxTexture3DWidth, Props.maxTexture3D[0], MaxTexture3D.X);
  Visit(cudaDevAttrMaxTexture3DHeight, Props.maxTexture3D[1], MaxTexture3D.Y);
  Visit(cudaDevAttrMaxTexture3DDepth, Props.maxTexture3D[2], MaxTexture3D.Z);
  Visit(cudaDevAttrMaxTexture1DLayeredWidth, Props.maxTexture1DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture1DLayeredLayers, Props.maxTexture1DLayered[1],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxTexture2DLayeredWidth, Props.maxTexture2DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DLayeredHeight, Props.maxTexture2DLayered[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DLayeredLayers, Props.maxTexture2DLayered[2],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxTextureCubemapWidth, Props.maxTextureCubemap,
        MaxTextureSide);
  Visit(cudaDevAttrMaxTextureCubemapLayeredWidth,
        Props.maxTextureCubemapLayered[0], MaxTextureSide);
  Visit(cudaDevAttrMaxTextureCubemapLayeredLayers,
        Props.maxTextureCubemapLayered[1], MaxCubeLayers);
  Visit(cudaDevAttrMaxTexture3DWidthAlt, Props.maxTexture3DAlt[0],
        MaxDeepTexture3D.X);
  Visit(cudaDevAttrMaxTexture3DHeightAlt, Props.maxTexture3DAlt[1],
        MaxDeepTexture3D.Y);
  Visit(cudaDevAttrMaxTexture3DDepthAlt, Props.maxTexture3DAlt[2],
        MaxDeepTexture3D.Z);
  Visit(cudaDevAttrMaxTexture1DMipmappedWidth, Props.maxTexture1DMipmap,
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DMipmappedWidth, Props.maxTexture2DMipmap[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DMipmappedHeight, Props.maxTexture2DMipmap[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DGatherWidth, Props.maxTexture2DGather[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DGatherHeight, Props.maxTexture2DGather[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxTexture2DLinearWidth, Props.maxTexture2DLinear[0],
        MaxTexture2D.X);
  Visit(cudaDevAttrMaxTexture2DLinearHeight, Props.maxTexture2DLinear[1],
        MaxPitchedTextureHeight);
  Visit(cudaDevAttrMaxTexture2DLinearPitch, Props.maxTexture2DLinear[2],
        MaxTexturePitch);
  Visit(cudaDevAttrMaxSurface1DWidth, Props.maxSurface1D, MaxTextureSide);
  Visit(cudaDevAttrMaxSurface2DWidth, Props.maxSurface2D[0], MaxTexture2D.X);
  Visit(cudaDevAttrMaxSurface2DHeight, Props.maxSurface2D[1], MaxTexture2D.Y);
  Visit(cudaDevAttrMaxSurface3DWidth, Props.maxSurface3D[0], MaxTexture3D.X);
  Visit(cudaDevAttrMaxSurface3DHeight, Props.maxSurface3D[1], MaxTexture3D.Y);
  Visit(cudaDevAttrMaxSurface3DDepth, Props.maxSurface3D[2], MaxTexture3D.Z);
  Visit(cudaDevAttrMaxSurface1DLayeredWidth, Props.maxSurface1DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurface1DLayeredLayers, Props.maxSurface1DLayered[1],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxSurface2DLayeredWidth, Props.maxSurface2DLayered[0],
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurface2DLayeredHeight, Props.maxSurface2DLayered[1],
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurface2DLayeredLayers, Props.maxSurface2DLayered[2],
        MaxTextureLayers);
  Visit(cudaDevAttrMaxSurfaceCubemapWidth, Props.maxSurfaceCubemap,
        MaxTextureSide);
  Visit(cudaDevAttrMaxSurfaceCubemapLayeredWidth,
        Props.maxSurfaceCubemapLayered[0], MaxTextureSide);
  Visit(cudaDevAttrMaxSurfaceCubemapLayeredLayers,
        Props.maxSurfaceCubemapLayered[1], MaxCubeLayers);
#if CUDART_VERSION < 13000
  int &LinearWidth = Props.maxTexture1DLinear;
#else
  int LinearWidth = 0;
#endif
  Visit(cudaDevAttrMaxTexture1DLinearWidth, LinearWidth,
        MaxLinearTextureBytes / texture::WidestTexel);
}

/// Calls \p Visit with each attribute, its member of \p Props, and its value.
template <typename Visitor>
static void forEachAttribute(cudaDeviceProp &Props, int Ordinal,
                             Visitor Visit) {
  const auto Lock = lockRuntime();
  Visit(cudaDevAttrComputeCapabilityMajor, Props.major,
        deviceComputeCapability() / 10);
  Visit(cudaDevAttrComputeCapabilityMinor, Props.minor,
        deviceComputeCapability() % 10);
  Visit(cudaDevAttrPciBusId, Props.pciBusID, Ordinal);
  Visit(cudaDevAttrWarpSize, Props.warpSize, ptx::WarpWidth);
  Visit(cudaDevAttrMultiProcessorCount, Props.multiProcessorCount,
        NumMultiprocessors);
  Visit(cudaDevAttrMaxThreadsPerBlock, Props.maxThreadsPerBlock,
        MaxThreadsPerBlock);
  Visit(cudaDevAttrMaxBlockDimX, Props.maxThreadsDim[0], MaxBlockSize.X);
  Visit(cudaDevAttrMaxBlockDimY, Props.maxThreadsDim[1], MaxBlockSize.Y);
  Visit(cudaDevAttrMaxBlockDimZ, Props.maxThreadsDim[2], MaxBlockSize.Z);
  Visit(cudaDevAttrMaxGridDimX, Props.maxGridSize[0], MaxGridSize.X);
  Visit(cudaDevAttrMaxGridDimY, Props.maxGridSize[1], MaxGridSize.Y);
  Visit(cudaDevAttrMaxGridDimZ, Props.maxGridSize[2], MaxGridSize.Z);
  Visit(cudaDevAttrMaxThreadsPerMultiProcessor,
        Props.maxThreadsPerMultiProcessor, MaxThreadsPerMultiprocessor);
  Visit(cudaDevAttrMaxBlocksPerMultiprocessor, Props.maxBlocksPerMultiProcessor,
        MaxBlocksPerMultiprocessor);
  Visit(cudaDevAttrMaxRegistersPerBlock, Props.regsPerBlock,
        RegistersPerMultiprocessor);
  Visit(cudaDevAttrMaxRegistersPerMultiprocessor, Props.regsPerMultiprocessor,
        RegistersPerMultiprocessor);
  Visit(cudaDevAttrMaxSharedMemoryPerBlock, Props.sharedMemPerBlock,
        DefaultSharedPerBlock);
  Visit(cudaDevAttrMaxSharedMemoryPerBlockOptin, Props.sharedMemPerBlockOptin,
        MaxSharedPerBlock);
  Visit(cudaDevAttrMaxSharedMemoryPerMultiprocessor,
        Props.sharedMemPerMultiprocessor, SharedPerMultiprocessor);
  Visit(cudaDevAttrReservedSharedMemoryPerBlock,
        Props.reservedSharedMemPerBlock, ReservedSharedPerBlock);
  Visit(cudaDevAttrTotalConstantMemory, Props.totalConstMem, 64 << 10);
  Visit(cudaDevAttrL2CacheSize, Props.l2CacheSize, 50 << 20);
  Visit(cudaDevAttrMaxPersistingL2CacheSize, Props.persistingL2CacheMaxSize,
        32000 << 10);
  Visit(cudaDevAttrMaxAccessPolicyWindowSize, Props.accessPolicyMaxWindowSize,
        128 << 20);
  Visit(cudaDevAttrGlobalMemoryBusWidth, Props.memoryBusWidth, 5120);
  Visit(cudaDevAttrMaxPitch, Props.memPitch, INT32_MAX);
  forEachTextureLimit(Props, Visit);
  Visit(cudaDevAttrAsyncEngineCount, Props.asyncEngineCount, 1);
  Visit(cudaDevAttrUnifiedAddressing, Props.unifiedAddressing, 1);
  Visit(cudaDevAttrCanMapHostMemory, Props.canMapHostMemory, 1);
  Visit(cudaDevAttrManagedMemory, Props.managedMemory, 1);
  Visit(cudaDevAttrConcurrentManagedAccess, Props.concurrentManagedAccess, 1);
  Visit(cudaDevAttrStreamPrioritiesSupported, Props.streamPrioritiesSupported,
        1);
  Visit(cudaDevAttrCooperativeLaunch, Props.cooperativeLaunch, 1);
#if CUDART_VERSION < 12000
  int CanRegister = 0;
  int HasPools = 0;
  unsigned PoolHandles = 0;
#else
  int &HasPools = Props.memoryPoolsSupported;
  unsigned &PoolHandles = Props.memoryPoolSupportedHandleTypes;
  int &CanRegister = Props.hostRegisterSupported;
#endif
  Visit(cudaDevAttrHostRegisterSupported, CanRegister, 1);
  Visit(cudaDevAttrMemoryPoolsSupported, HasPools, 1);
  Visit(cudaDevAttrMemoryPoolSupportedHandleTypes, PoolHandles,
        cudaMemHandleTypePosixFileDescriptor);
#if CUDART_VERSION < 13000
  int &Clock = Props.clockRate;
  int &MemoryClock = Props.memoryClockRate;
#else
  int Clock = 0;
  int MemoryClock = 0;
#endif
  Visit(cudaDevAttrClockRate, Clock, ClockKilohertz);
  Visit(cudaDevAttrMemoryClockRate, MemoryClock, MemoryClockKilohertz);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Properties, int Ordinal) {
  if (const cudaError_t Failure = checkDevice(Ordinal))
    return record(Failure);
  cudaDeviceProp Props = {.name = "Warpheat CPU device",
                          .totalGlobalMem = totalMemory()};
  forEachAttribute(Props, Ordinal, [](cudaDeviceAttr, auto &Field, int Value) {
    Field = Value;
  });
  return record(store(Properties, Props));
}

cudaError_t cudaDeviceGetPCIBusId(char *Text, int Size, int Ordinal) {
  if (const cudaError_t Failure = checkDevice(Ordinal))
    return record(Failure);
  return record(invalidUnless(
      Text && Size > 0 &&
      std::snprintf(Text, Size, "0000:%02X:00.0", Ordinal) < Size));
}

cudaError_t cudaDeviceGetAttribute(int *Result, cudaDeviceAttr Requested,
                                   int Ordinal) {
  if (const cudaError_t Failure = checkDevice(Ordinal))
    return record(Failure);
  cudaDeviceProp Unused;
  int Answer = 0;
  forEachAttribute(Unused, Ordinal,
                   [&](cudaDeviceAttr Attribute, auto &, int Value) {
                     if (Attribute == Requested)
                       Answer = Value;
                   });
  return record(Requested > 0 && Requested < cudaDevAttrMax
                    ? store(Result, Answer)
                    : cudaErrorInvalidValue);
}
