#include "tune/timer/Pieces.h"

#include <algorithm>
#include <map>

namespace warpheat {

Pieces::Pieces(const std::vector<Region> &Regions, ReplayBackend::Room Room,
               const std::set<uint64_t> &Written,
               const std::vector<uint64_t> &Pointers) {
  // Pieces with lower ranks are saved first. In an allocation that the kernel
  // has a pointer into, the rank is the piece's distance above the nearest
  // pointer. Other pieces are unlikely to be written, so they come last, those
  // of small allocations first.
  constexpr uint64_t BelowPointers = uint64_t{1} << 62;
  constexpr uint64_t Unlikely = uint64_t{1} << 63;
  std::multimap<uint64_t, Region> ByRank;
  for (const Region &Allocation : Regions)
    for (uint64_t Offset = 0; Offset < Allocation.Size;
         Offset += MaxPieceBytes) {
      const Region Piece = {Allocation.Start + Offset,
                            std::min(MaxPieceBytes, Allocation.Size - Offset),
                            Allocation.WrittenBy};
      uint64_t Rank =
          Written.contains(Piece.Start) ? 0 : Unlikely + Allocation.Size;
      for (const uint64_t Pointer : Pointers)
        if (const uint64_t End = Piece.Start + Piece.Size;
            Allocation.holds(Pointer))
          Rank = std::min(Rank, Pointer < End ? End - Pointer : BelowPointers);
      ByRank.emplace(Rank, Piece);
    }

  std::vector<Region> Unsaved;
  uint64_t Used = 0;
  for (const auto &[Rank, Piece] : ByRank) {
    const bool Fits =
        Used + Piece.Size <= Room.Quick + (Rank < Unlikely ? Room.Slow : 0);
    Used += Fits ? Piece.Size : 0;
    (Fits ? All : Unsaved).push_back(Piece);
  }
  NumSaved = All.size();
  All.insert(All.end(), Unsaved.begin(), Unsaved.end());
}

} // namespace warpheat
