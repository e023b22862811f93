// Converts the bytes of texels to the values that a kernel gets.

#ifndef WARPHEAT_CPU_TEXTURE_TEXELS_H
#define WARPHEAT_CPU_TEXTURE_TEXELS_H

#include "cpu/texture/Texture.h"

#include "llvm/ADT/ArrayRef.h"

namespace warpheat::cpu::texture {

struct WeightedTexel {
  const char *Bytes = nullptr;
  int Weight = 0;
  /// A weight that was only rounded to zero still passes on a NaN or infinity.
  bool TakesPart = true;
};

/// A 2x2 square of texels, which is what the hardware blends in one step.
using Footprint = std::array<WeightedTexel, 4>;

/// Converts a texel that is not filtered.
Channels readTexel(const Texture &From, const char *Bytes);
/// Returns the filtered value. All the weights together must add up to One.
Channels blend(const Texture &From, llvm::ArrayRef<Footprint> Footprints);
/// Sets a texture's border texel from its settings.
void encodeBorder(Texture &Into);

} // namespace warpheat::cpu::texture

#endif
