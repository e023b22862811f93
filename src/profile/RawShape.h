// The ranks of one program write raw files that differ only in their counters.
// Those can be added as arrays, with no look at names or functions.

#ifndef WARPHEAT_PROFILE_RAWSHAPE_H
#define WARPHEAT_PROFILE_RAWSHAPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// A raw file of device counts, taken apart.
struct RawShape {
  /// Nothing unless \p Bytes are whole images of abi/RawImage.h.
  static std::optional<RawShape> of(std::string Bytes);

  /// \p Other has the same Hash.
  void add(const RawShape &Other);
  /// The file, with the counters as they are now.
  std::string bytes() const;

  /// Of all but the counters and the stamps of processes.
  uint64_t Hash = 0;
  std::vector<uint64_t> Counters;

private:
  std::string Blank;
  /// Of each image's counters: the offset, and the size in bytes.
  std::vector<std::pair<size_t, size_t>> Ranges;
};

} // namespace warpheat

#endif
