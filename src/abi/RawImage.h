// How a raw image starts. A raw file is a run of images, one per device module,
// which LLVM's readers add up. The stamp sits where LLVM keeps binary IDs; it
// lets the runtime add to a file without knowing the rest of the format.

#ifndef WARPHEAT_ABI_RAWIMAGE_H
#define WARPHEAT_ABI_RAWIMAGE_H

#include <stdint.h>

namespace warpheat::abi {

struct RawImageStart {
  // LLVM's header.
  uint64_t Magic;
  /// The format version, and the kind of counters.
  uint64_t Version;
  uint64_t SectionSizes[14];

  // The stamp.
  uint64_t StampSize;
  uint64_t ImageSize;
  /// Equal for images that differ only in their counts.
  uint64_t LayoutHash;
  /// Distinguishes one run of a program from the next.
  uint64_t Process;
};

} // namespace warpheat::abi

#endif
