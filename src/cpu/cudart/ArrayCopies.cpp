// The copies to, from and between arrays whose sizes are given in bytes. Each
// is a case of the 3-D copy, and reaches only an array's first slice or layer.

#include "cpu/cudart/Arrays.h"
#include "cpu/cudart/Copy.h"
#include "cpu/cudart/Device.h"

using namespace llvm;
using namespace warpheat::cpu;

namespace {

/// A copy's source or destination: a position in an array, or pitched memory.
struct Endpoint {
  std::optional<cudaArray_const_t> Array;
  cudaPos Position = {};
  cudaPitchedPtr Memory = {};
};

} // namespace

static Endpoint inArray(cudaArray_const_t Array, size_t X, size_t Y) {
  return {.Array = Array, .Position = {X, Y, 0}};
}

static Endpoint inMemory(const void *Start, size_t Pitch = 0) {
  return {.Memory = {const_cast<void *>(Start), Pitch, 0, 0}};
}

/// Sets \p Side's pitched pointer, and checks that the copy fits. Without
/// \p Height, the copy is a run of bytes that continues from row to row.
static cudaError_t locate(Endpoint &Side, size_t Width,
                          std::optional<size_t> Height) {
  if (!Side.Array) {
    const size_t Pitch = Side.Memory.pitch;
    Side.Memory = {Side.Memory.ptr, Height > 1 || Pitch != 0 ? Pitch : Width,
                   Width, Height.value_or(1)};
    if (Side.Memory.pitch >= Width)
      return cudaSuccess;
    return Height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue;
  }
  if (!exists(*Side.Array))
    return cudaErrorInvalidResourceHandle;
  const auto [Start, Pitch, RowBytes, Rows] = memoryOf(**Side.Array);
  const auto [X, Y, Z] = Side.Position;
  if (X > RowBytes || Y >= Rows)
    return cudaErrorInvalidValue;
  Side.Memory = {static_cast<char *>(Start) + (Y * Pitch) + X,
                 Height ? Pitch : Width, Width, Rows};
  return invalidUnless(Height ? Width <= RowBytes - X && Height <= Rows - Y
                              : Width <= ((Rows - Y) * RowBytes) - X);
}

/// Makes \p Copy refer to its arrays instead of their memory, since a program
/// can read a captured copy's parameters. That is possible only if the copy
/// consists of whole texels, all of one size.
static void restoreArrays(cudaMemcpy3DParms &Copy, const Endpoint &To,
                          const Endpoint &From) {
  const size_t Bytes =
      To.Array.value_or(From.Array.value_or(nullptr))->Texel.bytes();
  if ((Copy.extent.width | To.Position.x | From.Position.x) % Bytes != 0 ||
      (From.Array && (*From.Array)->Texel.bytes() != Bytes))
    return;
  auto SetArray = [&](const Endpoint &Side, cudaArray_t &Array,
                      cudaPos &Position, cudaPitchedPtr &Memory) {
    if (!Side.Array)
      return;
    Array = const_cast<cudaArray_t>(*Side.Array);
    Position = {Side.Position.x / Bytes, Side.Position.y, 0};
    Memory = {};
  };
  SetArray(To, Copy.dstArray, Copy.dstPos, Copy.dstPtr);
  SetArray(From, Copy.srcArray, Copy.srcPos, Copy.srcPtr);
  Copy.extent.width /= Bytes;
}

static bool isValidDirection(cudaMemcpyKind Kind, const Endpoint &To,
                             const Endpoint &From) {
  return Kind == cudaMemcpyDefault || Kind == cudaMemcpyDeviceToDevice ||
         (Kind == cudaMemcpyHostToDevice && !From.Array) ||
         (Kind == cudaMemcpyDeviceToHost && !To.Array);
}

static cudaError_t copyBytes(Endpoint To, Endpoint From, size_t Width,
                             std::optional<size_t> Height, cudaMemcpyKind Kind,
                             std::optional<cudaStream_t> Stream = {}) {
  return onDevice([&](Device &) {
    if (Width == 0 || Height == 0)
      return cudaSuccess;
    if (!isValidDirection(Kind, To, From))
      return cudaErrorInvalidMemcpyDirection;
    for (Endpoint *Side : {&To, &From})
      if (const cudaError_t Failure = locate(*Side, Width, Height))
        return Failure;
    cudaMemcpy3DParms Copy = {.srcPtr = From.Memory,
                              .dstPtr = To.Memory,
                              .extent = {Width, Height.value_or(1), 1},
                              .kind = Kind};
    if (Height)
      restoreArrays(Copy, To, From);
    return Stream ? cudaMemcpy3DAsync(&Copy, *Stream) : cudaMemcpy3D(&Copy);
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t To, size_t X, size_t Y,
                                const void *From, size_t Pitch, size_t Width,
                                size_t Height, cudaMemcpyKind Kind) {
  return copyBytes(inArray(To, X, Y), inMemory(From, Pitch), Width, Height,
                   Kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t To, size_t X, size_t Y,
                                     const void *From, size_t Pitch,
                                     size_t Width, size_t Height,
                                     cudaMemcpyKind Kind, cudaStream_t Stream) {
  return copyBytes(inArray(To, X, Y), inMemory(From, Pitch), Width, Height,
                   Kind, Stream);
}

cudaError_t cudaMemcpy2DFromArray(void *To, size_t Pitch,
                                  cudaArray_const_t From, size_t X, size_t Y,
                                  size_t Width, size_t Height,
                                  cudaMemcpyKind Kind) {
  return copyBytes(inMemory(To, Pitch), inArray(From, X, Y), Width, Height,
                   Kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *To, size_t Pitch,
                                       cudaArray_const_t From, size_t X,
                                       size_t Y, size_t Width, size_t Height,
                                       cudaMemcpyKind Kind,
                                       cudaStream_t Stream) {
  return copyBytes(inMemory(To, Pitch), inArray(From, X, Y), Width, Height,
                   Kind, Stream);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t To, size_t ToX, size_t ToY,
                                     cudaArray_const_t From, size_t FromX,
                                     size_t FromY, size_t Width, size_t Height,
                                     cudaMemcpyKind Kind) {
  return copyBytes(inArray(To, ToX, ToY), inArray(From, FromX, FromY), Width,
                   Height, Kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t To, size_t X, size_t Y,
                              const void *From, size_t Size,
                              cudaMemcpyKind Kind) {
  return copyBytes(inArray(To, X, Y), inMemory(From), Size, std::nullopt, Kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t To, size_t X, size_t Y,
                                   const void *From, size_t Size,
                                   cudaMemcpyKind Kind, cudaStream_t Stream) {
  return copyBytes(inArray(To, X, Y), inMemory(From), Size, std::nullopt, Kind,
                   Stream);
}

cudaError_t cudaMemcpyFromArray(void *To, cudaArray_const_t From, size_t X,
                                size_t Y, size_t Size, cudaMemcpyKind Kind) {
  return copyBytes(inMemory(To), inArray(From, X, Y), Size, std::nullopt, Kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void *To, cudaArray_const_t From, size_t X,
                                     size_t Y, size_t Size, cudaMemcpyKind Kind,
                                     cudaStream_t Stream) {
  return copyBytes(inMemory(To), inArray(From, X, Y), Size, std::nullopt, Kind,
                   Stream);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t To, size_t ToX, size_t ToY,
                                   cudaArray_const_t From, size_t FromX,
                                   size_t FromY, size_t Size,
                                   cudaMemcpyKind Kind) {
  return copyBytes(inArray(To, ToX, ToY), inArray(From, FromX, FromY), Size,
                   std::nullopt, Kind);
}
