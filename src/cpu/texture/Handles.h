// Texture and surface objects by their handles. These are small numbers, as on
// a GPU, and some programs keep them in 32 bits.

#ifndef WARPHEAT_CPU_TEXTURE_HANDLES_H
#define WARPHEAT_CPU_TEXTURE_HANDLES_H

#include "cpu/texture/Texture.h"

namespace warpheat::cpu::texture {

/// Returns null if there is no such object. Kernels may call this at any time.
const Texture *findObject(uint64_t Handle, bool IsSurface);

// The functions below need the runtime's lock.

/// Returns the handle, or zero if they are all in use.
uint64_t addObject(Texture Object, int Device);
void removeObject(uint64_t Handle);
void removeObjectsOf(int Device);

} // namespace warpheat::cpu::texture

#endif
