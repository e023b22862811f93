// CUDA arrays. Their layout is opaque to the program, so here the rows simply
// follow one another. These functions need the runtime's lock.

#ifndef WARPHEAT_CPU_CUDART_ARRAYS_H
#define WARPHEAT_CPU_CUDART_ARRAYS_H

#include "cpu/cudart/Api.h"
#include "cpu/texture/Texture.h"

#include <optional>

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct cudaArray {
  // These are the parameters that the program passed.
  cudaChannelFormatDesc Description;
  cudaExtent Size;
  unsigned Flags;

  warpheat::cpu::texture::Format Texel;
  warpheat::cpu::texture::Image Data;
};

/// A plain array is stored as a mipmapped array with one level.
struct cudaMipmappedArray {
  std::vector<cudaArray> Levels;
  int Device;
};
// NOLINTEND(readability-identifier-naming)

namespace warpheat::cpu {

/// Returns nothing if CUDA has no such format.
std::optional<texture::Format> formatOf(const cudaChannelFormatDesc &Channels);
/// Returns true for the channel kinds that can only be read as normalized
/// floats.
bool isNormalizedKind(cudaChannelFormatKind Kind);

/// Returns false if the handle is null, invalid or freed.
bool exists(cudaArray_const_t Array);
bool exists(cudaMipmappedArray_const_t Mipmap);

/// Returns an array's memory as a pitched pointer, like cudaMalloc3D's.
cudaPitchedPtr memoryOf(const cudaArray &Array);

void releaseArraysOf(int Device);

} // namespace warpheat::cpu

#endif
