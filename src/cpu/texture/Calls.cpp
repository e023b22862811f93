#include "cpu/texture/Calls.h"

#include "cpu/run/Block.h"
#include "cpu/run/Calls.h"
#include "cpu/texture/Handles.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>

using namespace llvm;
using namespace warpheat::cpu::texture;

namespace warpheat::cpu {

static const Texture &objectOrStop(Thread &Self, const char *Where,
                                   uint64_t Handle, bool IsSurface) {
  const Texture *Object = findObject(Handle, IsSurface);
  if (!Object)
    calls::stopAt(Self,
                  formatv("{0} was given {1}, which is not a {2} object "
                          "or has been destroyed",
                          Where, Handle, IsSurface ? "surface" : "texture")
                      .str()
                      .c_str());
  return *Object;
}

void calls::fetchTexture(Thread &Self, const char *Where, uint64_t Handle,
                         Fetch &Request) {
  // On a GPU the null handle gives zeros, which the result holds already.
  if (Handle == 0)
    return;
  const Texture &From = objectOrStop(Self, Where, Handle, /*IsSurface=*/false);
  if (const char *Feature = findUnsupported(From, Request))
    stopAt(Self,
           formatv("{0}: the CPU device does not support {1}", Where, Feature)
               .str()
               .c_str());
  Request.Result = fetch(From, Request);
}

const char *calls::locateInSurface(Thread &Self, const char *Where,
                                   uint64_t Handle, Boundary Mode, bool Stores,
                                   int32_t Bytes, int32_t X, int32_t Y,
                                   int32_t Z, uint32_t Layer) {
  const Texture &Surface =
      objectOrStop(Self, Where, Handle, /*IsSurface=*/true);
  const Image &Level = Surface.Levels.front();
  if (X % Bytes != 0)
    Self.Owner->abandon(Fault::Misaligned);
  const int LastX = (static_cast<int>(Level.Pitch) / Bytes * Bytes) - Bytes;
  const int NearestX = std::max(std::min(X, LastX), 0);
  const int NearestY = std::clamp(Y, 0, Level.Size[1] - 1);
  const int NearestZ = std::clamp(Z, 0, Level.Size[2] - 1);
  // The hardware uses only 16 bits of the layer.
  Layer &= UINT16_MAX;
  const uint32_t NearestLayer = std::min(Layer, Level.NumLayers - 1);
  const bool IsInside =
      X == NearestX && Y == NearestY && Z == NearestZ && Layer == NearestLayer;
  if (LastX >= 0 && (IsInside || Mode == Boundary::Clamp))
    return Level.row(NearestY, NearestZ, NearestLayer) + NearestX;
  if (Mode == Boundary::Trap)
    Self.Owner->abandon(Fault::IllegalAddress);
  static constexpr char Zeros[WidestTexel] = {};
  static thread_local char Discarded[WidestTexel];
  return Stores ? Discarded : Zeros;
}

uint32_t calls::textureSize(Thread &Self, const char *Where, uint64_t Handle,
                            bool IsSurface, uint32_t Axis) {
  return objectOrStop(Self, Where, Handle, IsSurface).ReportedSize[Axis];
}

} // namespace warpheat::cpu
