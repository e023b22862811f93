// Results are compared by their hashes, so that no second copy is needed. This
// file is compiled for the GPU too.

#ifndef WARPHEAT_TUNE_TIMER_DIGEST_H
#define WARPHEAT_TUNE_TIMER_DIGEST_H

#include <stdint.h>

namespace warpheat {

/// Two hashes of some memory. Each is a sum, so parts can be added in any
/// order.
struct Digest {
  uint64_t Exact = 0;
  /// This hash stays the same if 32-bit words are reordered.
  uint64_t Unordered = 0;

  void add(uint32_t Word, uint64_t Address) {
    uint64_t Mixed = (Word + 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15;
    Mixed = (Mixed ^ (Mixed >> 29)) * 0xbf58476d1ce4e5b9;
    Unordered += Mixed ^ (Mixed >> 32);
    Mixed += Address * 0x94d049bb133111eb;
    Exact += (Mixed ^ (Mixed >> 31)) * Mixed;
  }

  bool operator==(const Digest &) const = default;
};

/// The bytes that one block of the kernel in DigestKernel.cpp hashes.
struct DigestPiece {
  static constexpr uint64_t MaxBytes = 256 << 10;
  static constexpr unsigned Threads = 256;

  uint64_t Start;
  uint64_t End;
  /// The device address of the Digest to add to.
  uint64_t Total;
};

} // namespace warpheat

#endif
