// The ranks of one program write raw files that differ only in their counters.
// Such files can be added as arrays, without parsing names or functions.

#ifndef WARPHEAT_PROFILE_RAWSHAPE_H
#define WARPHEAT_PROFILE_RAWSHAPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// A raw file, split into its counters and everything else.
struct RawShape {
  /// Splits a raw file, or returns nothing if \p Bytes is not one. If the file
  /// has several host images, only the counters of the first are extracted.
  static std::optional<RawShape> of(std::string Bytes);

  /// Adds the counters of \p Other, which must have the same Hash.
  void add(const RawShape &Other);
  /// Returns the file's bytes, with the current counters.
  std::string bytes() const;

  /// The hash of the file, without the counters and other per-process values.
  uint64_t Hash = 0;
  std::vector<uint64_t> Counters;

private:
  /// Moves the counters of the image at offset \p At from Blank to Counters.
  /// Returns the image's size, or zero if no image is there.
  size_t extractImage(size_t At);

  std::string Blank;
  /// The offset and the size in bytes of each image's counters.
  std::vector<std::pair<size_t, size_t>> Ranges;
};

} // namespace warpheat

#endif
