// The host functions that generated code calls for textures and surfaces. Each
// `Where` is a source position, with the name of the instruction there.

#ifndef WARPHEAT_CPU_TEXTURE_CALLS_H
#define WARPHEAT_CPU_TEXTURE_CALLS_H

#include "cpu/run/Thread.h"
#include "cpu/texture/Fetch.h"

namespace warpheat::cpu::texture {

/// What happens to an access outside a surface.
// NOLINTNEXTLINE(performance-enum-size): generated code passes 32-bit words.
enum class Boundary : uint32_t { Trap, Clamp, Zero };

} // namespace warpheat::cpu::texture

namespace warpheat::cpu::calls {

void fetchTexture(Thread &Self, const char *Where, uint64_t Handle,
                  texture::Fetch &Request);

/// Returns the address to load from or store to. \p X counts in bytes.
const char *locateInSurface(Thread &Self, const char *Where, uint64_t Handle,
                            texture::Boundary Mode, bool Stores, int32_t Bytes,
                            int32_t X, int32_t Y, int32_t Z, uint32_t Layer);

uint32_t textureSize(Thread &Self, const char *Where, uint64_t Handle,
                     bool IsSurface, uint32_t Axis);

} // namespace warpheat::cpu::calls

#endif
