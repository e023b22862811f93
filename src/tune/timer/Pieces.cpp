#include "tune/timer/Pieces.h"

#include <algorithm>
#include <map>

namespace warpheat {

Pieces::Pieces(const std::vector<Region> &Regions, Stage::Room Room,
               const std::set<uint64_t> &Written,
               const std::vector<uint64_t> &Pointers) {
  // Each piece has a rank. In an allocation that the kernel is given, that is
  // its distance above the nearest pointer. Other pieces are unlikely to be
  // written, though small ones cost little.
  constexpr uint64_t BelowPointers = uint64_t{1} << 62;
  constexpr uint64_t Unlikely = uint64_t{1} << 63;
  std::multimap<uint64_t, Region> ByRank;
  for (const Region &Whole : Regions)
    for (uint64_t Done = 0; Done < Whole.Size; Done += MaxPieceBytes) {
      const Region Piece = {Whole.Start + Done,
                            std::min(MaxPieceBytes, Whole.Size - Done),
                            Whole.WrittenBy};
      uint64_t Rank = Written.contains(Piece.Start) ? 0 : Unlikely + Whole.Size;
      for (const uint64_t Pointer : Pointers)
        if (const uint64_t End = Piece.Start + Piece.Size; Whole.holds(Pointer))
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
