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

/// A raw file, taken apart.
struct RawShape {
  /// Nothing if it is none. The result has only the first of several host
  /// images.
  static std::optional<RawShape> of(std::string Bytes);

  /// \p Other has the same Hash.
  void add(const RawShape &Other);
  /// The file, with the counters as they are now.
  std::string bytes() const;

  /// Of all but the counters and what else differs between processes.
  uint64_t Hash = 0;
  std::vector<uint64_t> Counters;

private:
  /// Returns its size, or zero if there is none.
  size_t takeImage(size_t At);

  std::string Blank;
  /// Of each image's counters: the offset, and the size in bytes.
  std::vector<std::pair<size_t, size_t>> Ranges;
};

} // namespace warpheat

#endif
