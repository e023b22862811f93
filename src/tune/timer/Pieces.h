#ifndef WARPHEAT_TUNE_TIMER_PIECES_H
#define WARPHEAT_TUNE_TIMER_PIECES_H

#include "tune/timer/Stage.h"

#include <set>

namespace warpheat {

/// Memory is saved, hashed and put back in pieces of this size at most. So a
/// kernel that writes a little of a large pool has only that much put back.
constexpr uint64_t MaxPieceBytes = uint64_t{256} << 20;

/// The memory that a replay looks after.
struct Pieces {
  /// Chooses what to save of \p Regions. If not all of it fits, the pieces go
  /// first that start at one of \p Written, and then the allocations that
  /// \p Pointers lead to.
  Pieces(const std::vector<Region> &Regions, Stage::Room Room,
         const std::set<uint64_t> &Written,
         const std::vector<uint64_t> &Pointers);

  std::vector<Region> saved() const {
    return {All.begin(), All.begin() + static_cast<ptrdiff_t>(NumSaved)};
  }

  /// Those to save come first. The rest are only hashed.
  std::vector<Region> All;
  size_t NumSaved = 0;
};

} // namespace warpheat

#endif
