// Copying and filling memory. Each form is a case of the 3-D one.

#include "cpu/cudart/Copy.h"

#include "cpu/cudart/Allocations.h"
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

/// Device memory must be known, and known memory must hold the whole box.
static bool holds(cudaPitchedPtr Box, cudaExtent Size, bool OnDevice) {
  if (!Box.ptr || Size.width > Box.pitch || Size.height > Box.ysize)
    return false;
  const Allocation *Holder = findAllocation(Box.ptr);
  if (!Holder)
    return !OnDevice;
  const size_t LastRow =
      SaturatingMultiplyAdd(Size.depth - 1, Box.ysize, Size.height - 1);
  const size_t Room = Holder->Bytes.end() - rowOf(Box, 0, 0);
  return SaturatingMultiplyAdd(LastRow, Box.pitch, Size.width) <= Room;
}

static cudaPitchedPtr startingAt(cudaPitchedPtr Box, cudaPos Corner) {
  Box.ptr = rowOf(Box, Corner.y, Corner.z) + Corner.x;
  return Box;
}

cudaError_t warpheat::cpu::checkCopy(const cudaMemcpy3DParms *Copy) {
  // No call makes an array here.
  if (!Copy || Copy->srcArray || Copy->dstArray)
    return cudaErrorInvalidValue;
  const cudaMemcpyKind Kind = Copy->kind;
  const cudaExtent Size = Copy->extent;
  if (Kind > cudaMemcpyDefault)
    return cudaErrorInvalidMemcpyDirection;
  if (isEmpty(Size))
    return cudaSuccess;
  if (Size.width > std::min(Copy->dstPtr.pitch, Copy->srcPtr.pitch))
    return cudaErrorInvalidPitchValue;
  const bool Within = Kind == cudaMemcpyDeviceToDevice;
  return invalidUnless(holds(startingAt(Copy->dstPtr, Copy->dstPos), Size,
                             Within || Kind == cudaMemcpyHostToDevice) &&
                       holds(startingAt(Copy->srcPtr, Copy->srcPos), Size,
                             Within || Kind == cudaMemcpyDeviceToHost));
}

cudaError_t warpheat::cpu::checkFill(const cudaMemsetParams &Fill) {
  const size_t Width = SaturatingMultiply<size_t>(Fill.width, Fill.elementSize);
  const cudaExtent Size = {Width, Fill.height, 1};
  return invalidUnless(isEmpty(Size) ||
                       holds({Fill.dst, Fill.height > 1 ? Fill.pitch : Width,
                              Width, Fill.height},
                             Size, /*OnDevice=*/true));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *Copy) {
  return onDevice([&](Device &) {
    if (const cudaError_t Refused = checkCopy(Copy);
        Refused || isEmpty(Copy->extent))
      return Refused;
    const cudaPitchedPtr To = startingAt(Copy->dstPtr, Copy->dstPos);
    const cudaPitchedPtr From = startingAt(Copy->srcPtr, Copy->srcPos);
    for (size_t Z = 0; Z < Copy->extent.depth; ++Z)
      for (size_t Y = 0; Y < Copy->extent.height; ++Y)
        std::memmove(rowOf(To, Y, Z), rowOf(From, Y, Z), Copy->extent.width);
    return cudaSuccess;
  });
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
    if (!holds(To, Size, /*OnDevice=*/true))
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

/// Passes a variable's bytes from \p Offset on.
static cudaError_t
withSymbol(const void *Symbol, size_t Offset,
           function_ref<cudaError_t(MutableArrayRef<char>)> Use) {
  return onDevice([&](Device &Own) {
    // Code that is not loaded has no counts, and loading it may be what failed.
    if (isStopping() && !isLoaded(Own, Symbol))
      return cudaErrorNoKernelImageForDevice;
    const MutableArrayRef<char> Bytes = findVariable(Own, Symbol);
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
    return give(Address, Bytes.data());
  });
}

cudaError_t cudaGetSymbolAddress(void **Address, const void *Symbol) {
  return findInSymbol(Address, Symbol, 0);
}

cudaError_t cudaGetSymbolSize(size_t *Size, const void *Symbol) {
  return withSymbol(Symbol, 0, [&](MutableArrayRef<char> Bytes) {
    return give(Size, Bytes.size());
  });
}
