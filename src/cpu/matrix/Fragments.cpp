// A matrix is made of tiles of 8 lines. Each line of a tile belongs to four
// lanes in a row, and each of those holds one run of its elements: a register's
// worth of A or B, or two accumulators. For halves, a tile is
//
//   line 0:  lanes  0  0  1  1  2  2  3  3
//   line 1:  lanes  4  4  5  5  6  6  7  7
//   ...
//
// So layouts differ only in the order of their tiles. PTX documents that order
// for mma. For wmma it does not, but programs index fragment.x[] all the same,
// so the order here is the one measured on an H200.

#include "cpu/matrix/Fragments.h"

using namespace llvm;

namespace warpheat::cpu::matrix {

/// Fills in the positions by calling \p PositionOf for each lane and element.
static Fragment
tabulate(Fragment Result, unsigned PerLane,
         function_ref<std::pair<unsigned, unsigned>(unsigned, unsigned)>
             PositionOf) {
  for (unsigned Lane = 0; Lane < NumLanes; ++Lane)
    for (unsigned Element = 0; Element < PerLane; ++Element) {
      const auto [Line, Index] = PositionOf(Lane, Element);
      Result.Positions.push_back(
          {static_cast<uint16_t>(Line), static_cast<uint16_t>(Index)});
    }
  return Result;
}

/// The tiles go down \p BandLines lines, then across, and then on to the next
/// band of so many lines.
static Fragment tiled(Shape Size, Role Use, const ElementType &Type,
                      unsigned BandLines) {
  const unsigned NumLines = Use == Role::B ? Size.N : Size.M;
  const unsigned Length = Use == Role::Accumulator ? Size.N : Size.K;
  const unsigned Run =
      Use == Role::Accumulator ? 2 : std::max(32 / Type.Width, 1U);
  const unsigned Down = std::min(BandLines, NumLines) / 8;
  const unsigned Across = Length / (4 * Run);
  return tabulate({&Type, NumLines, Length, {}}, NumLines * Length / NumLanes,
                  [&](unsigned Lane, unsigned Element) {
                    const unsigned Tile = Element / Run;
                    const unsigned Band = Tile / Down / Across;
                    const unsigned Row = (Band * Down) + (Tile % Down);
                    const unsigned Column = Tile / Down % Across;
                    return std::pair((8 * Row) + (Lane / 4),
                                     (((4 * Column) + (Lane % 4)) * Run) +
                                         (Element % Run));
                  });
}

Fragment mmaFragment(Shape Size, Role Use, const ElementType &Type) {
  return tiled(Size, Use, Type, 16);
}

Fragment wmmaFragment(Shape Size, Role Use, const ElementType &Type) {
  if (Size.M < Size.N) {
    // A GPU computes this product's transpose, which swaps A and B.
    const Shape Transposed = {Size.N, Size.M, Size.K};
    if (Use != Role::Accumulator)
      return wmmaFragment(Transposed, Use == Role::A ? Role::B : Role::A, Type);
    Fragment Result = wmmaFragment(Transposed, Use, Type);
    std::swap(Result.NumLines, Result.LineLength);
    for (Position &At : Result.Positions)
      std::swap(At.Line, At.Index);
    return Result;
  }
  Fragment Once = tiled(Size, Use, Type, Use == Role::B ? 8 : 16);
  if (Use == Role::Accumulator || Type.Name != "f16")
    return Once;
  // A lane has room for 16 halves of A or B, and fills it with copies.
  return tabulate({&Type, Once.NumLines, Once.LineLength, {}}, 16,
                  [&](unsigned Lane, unsigned Element) {
                    const Position At =
                        Once.ofLane(Lane)[Element % Once.perLane()];
                    return std::pair(At.Line, At.Index);
                  });
}

Fragment quadPairFragment(Role Use, const ElementType &Type, bool RowMajor) {
  const bool IsAccumulator = Use == Role::Accumulator;
  const unsigned Length = IsAccumulator ? 8 : 4;
  return tabulate({&Type, 32, Length, {}}, Length,
                  [&](unsigned Lane, unsigned Element) {
                    // Lanes 0 to 3 and 16 to 19 make the first product.
                    const unsigned First = (Lane / 4 % 4 * 8) + (Lane / 16 * 4);
                    if (Type.Width == 32)
                      return std::pair(First + (Lane & 1) + (Element & 2),
                                       (Element & 5) + (Lane & 2));
                    return IsAccumulator || RowMajor == (Use == Role::A)
                               ? std::pair(First + (Lane % 4), Element)
                               : std::pair(First + Element, Lane % 4);
                  });
}

} // namespace warpheat::cpu::matrix
