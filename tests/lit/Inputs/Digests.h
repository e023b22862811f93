// Helpers for tests that put many generated inputs through an instruction, and
// compare a digest of the results with one that was recorded on a GPU.

#ifndef WARPHEAT_TESTS_DIGESTS_H
#define WARPHEAT_TESTS_DIGESTS_H

#include "Test.h"

#include <cstdint>

/// Mixes two words. Changing any bit changes about half of the result's bits.
__host__ __device__ inline uint32_t mix(uint32_t Digest, uint32_t Word) {
  Digest = (Digest ^ Word) * 0x9e3779b1U;
  Digest = (Digest ^ Digest >> 15) * 0x85ebca6bU;
  return (Digest ^ Digest >> 13) + 1;
}

inline bool AnyDigestDiffers = false;

inline void expectDigest(const char *Name, const uint32_t *Words, size_t Count,
                         uint32_t Recorded) {
  uint32_t Digest = 0;
  for (size_t I = 0; I < Count; ++I)
    Digest = mix(Digest, Words[I]);
  if (Digest == Recorded)
    return;
  std::printf("%s: 0x%08x, where the GPU gave 0x%08x\n", Name, Digest,
              Recorded);
  AnyDigestDiffers = true;
}

/// Gives the same numbers with every compiler and library.
class Random {
public:
  uint32_t word() { return mix(0, ++Drawn); }
  int between(int Low, int High) {
    return Low + static_cast<int>(word() % (High - Low + 1));
  }
  bool oneIn(unsigned Count) { return word() % Count == 0; }

private:
  uint32_t Drawn = 0;
};

#endif
