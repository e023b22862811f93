// Copies and fills memory. An asynchronous call is first turned into a graph
// node, since its stream may be being captured.

#include "cpu/driver/Copy.h"

#include "cpu/cudart/Arrays.h"

#include <cstring>

using namespace llvm;
using namespace warpheat::cpu;

static cudaMemcpyKind directionOf(const CUDA_MEMCPY3D &Copy) {
  const bool FromDevice = Copy.srcMemoryType == CU_MEMORYTYPE_DEVICE;
  if (Copy.dstMemoryType == CU_MEMORYTYPE_DEVICE)
    return FromDevice ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice;
  return FromDevice ? cudaMemcpyDeviceToHost : cudaMemcpyDefault;
}

static cudaError_t runCopy(const CUDA_MEMCPY3D &Copy) {
  const auto Lock = lockRuntime();
  // A pitch or a height of zero means the copy's own width or height.
  auto Box = [&](CUmemorytype Type, const void *Host, CUdeviceptr Address,
                 CUarray Array, size_t Pitch, size_t Height) {
    if (Type == CU_MEMORYTYPE_ARRAY)
      return exists(asArray(Array)) ? memoryOf(*asArray(Array))
                                    : cudaPitchedPtr{.pitch = SIZE_MAX};
    return cudaPitchedPtr{Type == CU_MEMORYTYPE_HOST ? const_cast<void *>(Host)
                                                     : asPointer(Address),
                          Pitch != 0 ? Pitch : Copy.WidthInBytes,
                          Copy.WidthInBytes,
                          Height != 0 ? Height : Copy.Height};
  };
  const cudaMemcpy3DParms Translated = {
      .srcPos = {Copy.srcXInBytes, Copy.srcY, Copy.srcZ},
      .srcPtr = Box(Copy.srcMemoryType, Copy.srcHost, Copy.srcDevice,
                    Copy.srcArray, Copy.srcPitch, Copy.srcHeight),
      .dstPos = {Copy.dstXInBytes, Copy.dstY, Copy.dstZ},
      .dstPtr = Box(Copy.dstMemoryType, Copy.dstHost, Copy.dstDevice,
                    Copy.dstArray, Copy.dstPitch, Copy.dstHeight),
      .extent = {Copy.WidthInBytes, Copy.Height, Copy.Depth},
      .kind = directionOf(Copy)};
  return cudaMemcpy3D(&Translated);
}

static cudaError_t runFill(const CUDA_MEMSET_NODE_PARAMS &Fill) {
  auto *Start = static_cast<char *>(asPointer(Fill.dst));
  const size_t Width = SaturatingMultiply<size_t>(Fill.width, Fill.elementSize);
  const size_t Pitch = Fill.height > 1 ? Fill.pitch : Width;
  // This checks the bounds, and is the whole job if the elements are bytes.
  const cudaError_t Failure = cudaMemset2D(
      Start, Pitch, static_cast<uint8_t>(Fill.value), Width, Fill.height);
  if (Failure || Fill.elementSize == 1)
    return Failure;
  for (size_t Y = 0; Y < Fill.height; ++Y)
    for (size_t X = 0; X < Width; X += Fill.elementSize)
      std::memcpy(Start + (Y * Pitch) + X, &Fill.value, Fill.elementSize);
  return cudaSuccess;
}

namespace warpheat::cpu {

CUgraphNode_st copyNode(const CUDA_MEMCPY3D &Copy) {
  return {.Type = CU_GRAPH_NODE_TYPE_MEMCPY,
          .Work = [=] { return runCopy(Copy); },
          .Description = Copy};
}

CUgraphNode_st fillNode(const CUDA_MEMSET_NODE_PARAMS &Fill) {
  return {.Type = CU_GRAPH_NODE_TYPE_MEMSET,
          .Work = [=] { return runFill(Fill); },
          .Description = Fill};
}

bool isValidFill(const CUDA_MEMSET_NODE_PARAMS &Fill) {
  return is_contained({1U, 2U, 4U}, Fill.elementSize) &&
         Fill.dst % Fill.elementSize == 0;
}

} // namespace warpheat::cpu

static CUresult submit(CUstream Stream, const CUgraphNode_st &Node) {
  return inContext([&] {
    const cudaError_t Failure = checkStreamHandle(Stream);
    return Failure ? Failure : enqueueNode(Stream, Node);
  });
}

/// Returns the parameters for a copy of \p Size contiguous bytes.
static CUDA_MEMCPY3D linearCopy(CUmemorytype ToType, CUdeviceptr To,
                                CUmemorytype FromType, CUdeviceptr From,
                                size_t Size) {
  const bool FromHost = FromType == CU_MEMORYTYPE_HOST;
  const bool ToHost = ToType == CU_MEMORYTYPE_HOST;
  return {.srcMemoryType = FromType,
          .srcHost = FromHost ? asPointer(From) : nullptr,
          .srcDevice = FromHost ? 0 : From,
          .dstMemoryType = ToType,
          .dstHost = ToHost ? asPointer(To) : nullptr,
          .dstDevice = ToHost ? 0 : To,
          .WidthInBytes = Size,
          .Height = 1,
          .Depth = 1};
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *Copy, CUstream Stream) {
  return Copy ? submit(Stream, copyNode(*Copy)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *Copy) {
  return inContext(
      [&] { return Copy ? runCopy(*Copy) : cudaErrorInvalidValue; });
}

static CUDA_MEMCPY3D inOneSlice(const CUDA_MEMCPY2D &Copy) {
  return {.srcXInBytes = Copy.srcXInBytes,
          .srcY = Copy.srcY,
          .srcMemoryType = Copy.srcMemoryType,
          .srcHost = Copy.srcHost,
          .srcDevice = Copy.srcDevice,
          .srcArray = Copy.srcArray,
          .srcPitch = Copy.srcPitch,
          .dstXInBytes = Copy.dstXInBytes,
          .dstY = Copy.dstY,
          .dstMemoryType = Copy.dstMemoryType,
          .dstHost = Copy.dstHost,
          .dstDevice = Copy.dstDevice,
          .dstArray = Copy.dstArray,
          .dstPitch = Copy.dstPitch,
          .WidthInBytes = Copy.WidthInBytes,
          .Height = Copy.Height,
          .Depth = 1};
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *Copy) {
  return inContext([&] {
    return Copy ? runCopy(inOneSlice(*Copy)) : cudaErrorInvalidValue;
  });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *Copy, CUstream Stream) {
  return Copy ? submit(Stream, copyNode(inOneSlice(*Copy)))
              : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpy(CUdeviceptr To, CUdeviceptr From, size_t Size) {
  return inContext([&] {
    return cudaMemcpy(asPointer(To), asPointer(From), Size, cudaMemcpyDefault);
  });
}

CUresult cuMemcpyAsync(CUdeviceptr To, CUdeviceptr From, size_t Size,
                       CUstream Stream) {
  return submit(Stream,
                copyNode(linearCopy(CU_MEMORYTYPE_UNIFIED, To,
                                    CU_MEMORYTYPE_UNIFIED, From, Size)));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Size,
                           CUstream Stream) {
  return submit(
      Stream, copyNode(linearCopy(CU_MEMORYTYPE_DEVICE, To, CU_MEMORYTYPE_HOST,
                                  asAddress(From), Size)));
}

CUresult cuMemcpyDtoHAsync(void *To, CUdeviceptr From, size_t Size,
                           CUstream Stream) {
  return submit(Stream, copyNode(linearCopy(CU_MEMORYTYPE_HOST, asAddress(To),
                                            CU_MEMORYTYPE_DEVICE, From, Size)));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr To, CUdeviceptr From, size_t Size,
                           CUstream Stream) {
  return submit(Stream, copyNode(linearCopy(CU_MEMORYTYPE_DEVICE, To,
                                            CU_MEMORYTYPE_DEVICE, From, Size)));
}

CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Size) {
  return inContext([&] {
    return cudaMemcpy(asPointer(To), From, Size, cudaMemcpyHostToDevice);
  });
}

CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Size) {
  return inContext([&] {
    return cudaMemcpy(To, asPointer(From), Size, cudaMemcpyDeviceToHost);
  });
}

CUresult cuMemcpyDtoD(CUdeviceptr To, CUdeviceptr From, size_t Size) {
  return inContext([&] {
    return cudaMemcpy(asPointer(To), asPointer(From), Size,
                      cudaMemcpyDeviceToDevice);
  });
}

CUresult cuMemsetD8(CUdeviceptr To, unsigned char Value, size_t Count) {
  return inContext([&] { return cudaMemset(asPointer(To), Value, Count); });
}

static CUresult submitFill(CUstream Stream,
                           const CUDA_MEMSET_NODE_PARAMS &Fill) {
  return isValidFill(Fill) ? submit(Stream, fillNode(Fill))
                           : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD2D8Async(CUdeviceptr To, size_t Pitch, unsigned char Value,
                           size_t Width, size_t Height, CUstream Stream) {
  return submitFill(Stream, {To, Pitch, Value, sizeof(Value), Width, Height});
}

CUresult cuMemsetD2D16Async(CUdeviceptr To, size_t Pitch, unsigned short Value,
                            size_t Width, size_t Height, CUstream Stream) {
  return submitFill(Stream, {To, Pitch, Value, sizeof(Value), Width, Height});
}

CUresult cuMemsetD2D32Async(CUdeviceptr To, size_t Pitch, unsigned Value,
                            size_t Width, size_t Height, CUstream Stream) {
  return submitFill(Stream, {To, Pitch, Value, sizeof(Value), Width, Height});
}

CUresult cuMemsetD8Async(CUdeviceptr To, unsigned char Value, size_t Count,
                         CUstream Stream) {
  return cuMemsetD2D8Async(To, 0, Value, Count, 1, Stream);
}

CUresult cuMemsetD32Async(CUdeviceptr To, unsigned Value, size_t Count,
                          CUstream Stream) {
  return cuMemsetD2D32Async(To, 0, Value, Count, 1, Stream);
}

CUresult cuMemsetD16(CUdeviceptr To, unsigned short Value, size_t Count) {
  return cuMemsetD2D16Async(To, 0, Value, Count, 1, nullptr);
}

CUresult cuMemsetD32(CUdeviceptr To, unsigned Value, size_t Count) {
  return cuMemsetD32Async(To, Value, Count, nullptr);
}
