// CUDA arrays. Their layout is the device's own affair, so here the rows simply
// follow one another. These functions need the runtime's lock.

#ifndef WARPHEAT_CPU_CUDART_ARRAYS_H
#define WARPHEAT_CPU_CUDART_ARRAYS_H

#include "cpu/cudart/Api.h"
#include "cpu/texture/Texture.h"

#include <optional>

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct cudaArray {
  // As the program gave them.
  cudaChannelFormatDesc Description;
  cudaExtent Size;
  unsigned Flags;

  warpheat::cpu::texture::Format Texel;
  warpheat::cpu::texture::Image Data;
};

/// A plain array is kept as the only level of one of these.
struct cudaMipmappedArray {
  std::vector<cudaArray> Levels;
  int Device;
};
// NOLINTEND(readability-identifier-naming)

namespace warpheat::cpu {

/// Returns nothing if CUDA has no such format.
std::optional<texture::Format> formatOf(const cudaChannelFormatDesc &Channels);
/// True for the kinds of channel that can only be read as normalized floats.
bool isNormalizedKind(cudaChannelFormatKind Kind);

/// True unless the handle is null, made up or freed.
bool exists(cudaArray_const_t Array);
bool exists(cudaMipmappedArray_const_t Mipmap);

/// Describes an array's memory as that of cudaMalloc3D is described.
cudaPitchedPtr memoryOf(const cudaArray &Array);

void releaseArraysOf(int Device);

} // namespace warpheat::cpu

#endif
