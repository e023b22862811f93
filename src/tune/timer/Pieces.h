#ifndef WARPHEAT_TUNE_TIMER_PIECES_H
#define WARPHEAT_TUNE_TIMER_PIECES_H

#include "tune/timer/ReplayBackend.h"

#include <set>

namespace warpheat {

/// Memory is saved, hashed and restored in pieces of at most this size. So if a
/// kernel writes a little of a large pool, only that part is restored.
constexpr uint64_t MaxPieceBytes = uint64_t{256} << 20;

/// The memory that is saved or hashed for a replay.
struct Pieces {
  /// Chooses what to save of \p Regions. If not everything fits, it prefers the
  /// pieces whose starts are in \p Written, and then the allocations that
  /// \p Pointers point into.
  Pieces(const std::vector<Region> &Regions, ReplayBackend::Room Room,
         const std::set<uint64_t> &Written,
         const std::vector<uint64_t> &Pointers);

  std::vector<Region> saved() const {
    return {All.begin(), All.begin() + static_cast<ptrdiff_t>(NumSaved)};
  }

  /// The pieces to save come first. The rest are only hashed.
  std::vector<Region> All;
  size_t NumSaved = 0;
};

} // namespace warpheat

#endif
