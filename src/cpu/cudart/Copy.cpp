// Copying and filling memory. Each form is a case of the 3-D one.

#include "cpu/cudart/Copy.h"

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Arrays.h"
#include "cpu/cudart/Device.h"
#include "cpu/cudart/Registry.h"
#include "cpu/run/Stop.h"

#include <cstring>

using namespace llvm;
using namespace warpheat::cpu;

static bool isEmpty(cudaExtent Size) {
  return Size.width == 0 || Size.height == 0 || Size.depth == 0;
}

static char *rowOf(cudaPitchedPtr Box, size_t Y, size_t Z) {
  return static_cast<char *>(Box.ptr) + (((Z * Box.ysize) + Y) * Box.pitch);
}

/// Returns true if the box may be accessed. Device memory must be in a tracked
/// allocation, and a tracked allocation must contain the whole box.
static bool isAccessible(cudaPitchedPtr Box, cudaExtent Size, bool OnDevice) {
  if (!Box.ptr || Size.width > Box.pitch || Size.height > Box.ysize)
    return false;
  const Allocation *Alloc = findAllocation(Box.ptr);
  if (!Alloc)
    return !OnDevice;
  const size_t LastRow =
      SaturatingMultiplyAdd(Size.depth - 1, Box.ysize, Size.height - 1);
  const size_t Available = Alloc->Bytes.end() - rowOf(Box, 0, 0);
  return SaturatingMultiplyAdd(LastRow, Box.pitch, Size.width) <= Available;
}

static cudaPitchedPtr startingAt(cudaPitchedPtr Box, cudaPos Position) {
  Box.ptr = rowOf(Box, Position.y, Position.z) + Position.x;
  return Box;
}

/// Converts one endpoint of an array copy from texels to bytes, and checks its
/// bounds. \p Size is in bytes already.
static cudaError_t resolveEndpoint(cudaArray_t Array, cudaPitchedPtr &Box,
                                   cudaPos &Position, cudaExtent Size,
                                   size_t TexelBytes) {
  // CUDA counts a pointer's position in texels too, whatever its manual says.
  Position.x = SaturatingMultiply(Position.x, TexelBytes);
  const size_t Right = SaturatingAdd(Position.x, Size.width);
  const size_t Bottom = SaturatingAdd(Position.y, Size.height);
  const size_t Back = SaturatingAdd(Position.z, Size.depth);
  if (Array) {
    if (Box.ptr || Array->Texel.bytes() != TexelBytes ||
        Back > std::max<size_t>(Array->Size.depth, 1))
      return cudaErrorInvalidValue;
    Box = memoryOf(*Array);
  } else if (Size.depth > 1 && Box.ysize < Size.height) {
    return cudaErrorInvalidPitchValue;
  } else {
    // A single slice needs no height, and a single row no pitch.
    if (Box.ysize == 0)
      Box.ysize = Bottom;
    if (Bottom == 1 && Back == 1 && Box.pitch == 0)
      Box.pitch = Right;
  }
  return invalidUnless(Right <= Box.pitch && Bottom <= Box.ysize);
}

/// Replaces the copy's arrays with pointers to their memory.
static cudaError_t resolveArrays(cudaMemcpy3DParms &Copy) {
  for (const cudaArray *Array : {Copy.srcArray, Copy.dstArray})
    if (Array && !exists(Array))
      return cudaErrorInvalidResourceHandle;
  if (Copy.srcArray && Copy.kind < cudaMemcpyDeviceToHost)
    return cudaErrorInvalidValue;
  const size_t TexelBytes =
      (Copy.srcArray ? Copy.srcArray : Copy.dstArray)->Texel.bytes();
  Copy.extent.width = SaturatingMultiply(Copy.extent.width, TexelBytes);
  const cudaError_t Failure = resolveEndpoint(
      Copy.srcArray, Copy.srcPtr, Copy.srcPos, Copy.extent, TexelBytes);
  return Failure ? Failure
                 : resolveEndpoint(Copy.dstArray, Copy.dstPtr, Copy.dstPos,
                                   Copy.extent, TexelBytes);
}

/// Checks a copy, and converts it to a copy between two pointers.
static cudaError_t resolve(cudaMemcpy3DParms &Copy) {
  const cudaMemcpyKind Kind = Copy.kind;
  if (Kind > cudaMemcpyDefault)
    return cudaErrorInvalidMemcpyDirection;
  if (isEmpty(Copy.extent))
    return cudaSuccess;
  if (Copy.srcArray || Copy.dstArray)
    if (const cudaError_t Failure = resolveArrays(Copy))
      return Failure;
  const cudaExtent Size = Copy.extent;
  if (Size.width > std::min(Copy.dstPtr.pitch, Copy.srcPtr.pitch))
    return cudaErrorInvalidPitchValue;
  Copy.dstPtr = startingAt(Copy.dstPtr, Copy.dstPos);
  Copy.srcPtr = startingAt(Copy.srcPtr, Copy.srcPos);
  const bool BothOnDevice = Kind == cudaMemcpyDeviceToDevice;
  return invalidUnless(
      isAccessible(Copy.dstPtr, Size,
                   BothOnDevice || Kind == cudaMemcpyHostToDevice) &&
      isAccessible(Copy.srcPtr, Size,
                   BothOnDevice || Kind == cudaMemcpyDeviceToHost));
}

cudaError_t warpheat::cpu::checkCopy(const cudaMemcpy3DParms *Copy) {
  if (!Copy)
    return cudaErrorInvalidValue;
  cudaMemcpy3DParms Resolved = *Copy;
  return resolve(Resolved);
}

cudaError_t warpheat::cpu::checkFill(const cudaMemsetParams &Fill) {
  const size_t Width = SaturatingMultiply<size_t>(Fill.width, Fill.elementSize);
  const cudaExtent Size = {Width, Fill.height, 1};
  return invalidUnless(
      isEmpty(Size) ||
      isAccessible(
          {Fill.dst, Fill.height > 1 ? Fill.pitch : Width, Width, Fill.height},
          Size, /*OnDevice=*/true));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *Copy) {
  return onDevice([&](Device &) {
    if (!Copy)
      return cudaErrorInvalidValue;
    cudaMemcpy3DParms Resolved = *Copy;
    if (const cudaError_t Failure = resolve(Resolved);
        Failure || isEmpty(Resolved.extent))
      return Failure;
    for (size_t Z = 0; Z < Resolved.extent.depth; ++Z)
      for (size_t Y = 0; Y < Resolved.extent.height; ++Y)
        std::memmove(rowOf(Resolved.dstPtr, Y, Z), rowOf(Resolved.srcPtr, Y, Z),
                     Resolved.extent.width);
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms *Copy) {
  if (!Copy)
    return record(cudaErrorInvalidValue);
  const cudaMemcpy3DParms Params = peerCopy(*Copy);
  return cudaMemcpy3D(&Params);
}

cudaError_t cudaMemcpy2D(void *To, size_t ToPitch, const void *From,
                         size_t FromPitch, size_t Width, size_t Height,
                         cudaMemcpyKind Kind) {
  const cudaMemcpy3DParms Copy =
      planeCopy(To, ToPitch, From, FromPitch, Width, Height, Kind);
  return cudaMemcpy3D(&Copy);
}

cudaError_t cudaMemcpy(void *To, const void *From, size_t Size,
                       cudaMemcpyKind Kind) {
  return cudaMemcpy2D(To, Size, From, Size, Size, 1, Kind);
}

cudaError_t cudaMemcpyPeer(void *To, int /*ToDevice*/, const void *From,
                           int /*FromDevice*/, size_t Size) {
  return cudaMemcpy(To, From, Size, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemset3D(cudaPitchedPtr To, int Byte, cudaExtent Size) {
  return onDevice([&](Device &) {
    if (isEmpty(Size))
      return cudaSuccess;
    if (!isAccessible(To, Size, /*OnDevice=*/true))
      return cudaErrorInvalidValue;
    for (size_t Z = 0; Z < Size.depth; ++Z)
      for (size_t Y = 0; Y < Size.height; ++Y)
        std::memset(rowOf(To, Y, Z), Byte, Size.width);
    return cudaSuccess;
  });
}

cudaError_t cudaMemset2D(void *To, size_t Pitch, int Byte, size_t Width,
                         size_t Height) {
  return cudaMemset3D({To, Pitch, Width, Height}, Byte, {Width, Height, 1});
}

cudaError_t cudaMemset(void *To, int Byte, size_t Size) {
  return cudaMemset2D(To, Size, Byte, Size, 1);
}

/// Calls \p Use with a variable's bytes, starting at \p Offset.
static cudaError_t
withSymbol(const void *Symbol, size_t Offset,
           function_ref<cudaError_t(MutableArrayRef<char>)> Use) {
  return onDevice([&](Device &Dev) {
    // Code that is not loaded has no counts, and loading it may be what failed.
    if (isStopping() && !isLoaded(Dev, Symbol))
      return cudaErrorNoKernelImageForDevice;
    const MutableArrayRef<char> Bytes = findVariable(Dev, Symbol);
    if (Bytes.empty())
      return cudaErrorInvalidSymbol;
    return Offset < Bytes.size() ? Use(Bytes.drop_front(Offset))
                                 : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemcpyToSymbol(const void *Symbol, const void *From,
                               size_t Size, size_t Offset,
                               cudaMemcpyKind Kind) {
  return withSymbol(Symbol, Offset, [&](MutableArrayRef<char> Bytes) {
    return cudaMemcpy(Bytes.data(), From, Size, Kind);
  });
}

cudaError_t cudaMemcpyFromSymbol(void *To, const void *Symbol, size_t Size,
                                 size_t Offset, cudaMemcpyKind Kind) {
  return withSymbol(Symbol, Offset, [&](MutableArrayRef<char> Bytes) {
    return cudaMemcpy(To, Bytes.data(), Size, Kind);
  });
}

cudaError_t warpheat::cpu::findInSymbol(void **Address, const void *Symbol,
                                        size_t Offset) {
  return withSymbol(Symbol, Offset, [&](MutableArrayRef<char> Bytes) {
    return store(Address, Bytes.data());
  });
}

cudaError_t cudaGetSymbolAddress(void **Address, const void *Symbol) {
  return findInSymbol(Address, Symbol, 0);
}

cudaError_t cudaGetSymbolSize(size_t *Size, const void *Symbol) {
  return withSymbol(Symbol, 0, [&](MutableArrayRef<char> Bytes) {
    return store(Size, Bytes.size());
  });
}
