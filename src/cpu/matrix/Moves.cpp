#include "cpu/matrix/Moves.h"

#include "cpu/matrix/PackedArray.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace warpheat::cpu::matrix {

template <typename Array>
static void moveElement(Direction Way, void *Registers, uint64_t InRegisters,
                        void *Memory, uint64_t InMemory) {
  if (Way == Direction::Load)
    Array::set(Registers, InRegisters, Array::get(Memory, InMemory));
  else
    Array::set(Memory, InMemory, Array::get(Registers, InRegisters));
}

FragmentMove::FragmentMove(Direction Way, Fragment Held, bool ByLines)
    : Way(Way), Held(std::move(Held)), ByLines(ByLines) {
  (Way == Direction::Load ? NumResults : NumSources) = this->Held.numWords();
}

void FragmentMove::run(const Lanes &Warp) const {
  const uint64_t NumStrides = (ByLines ? Held.NumLines : Held.LineLength) - 1;
  withWidth(Held.Type->Width, [&]<typename Array>(Array) {
    for (const auto [Number, Each] : enumerate(Warp)) {
      // Every lane is meant to name the same matrix.
      if (Number == 0 || Each->Address != Warp[0]->Address ||
          Each->Stride != Warp[0]->Stride)
        Each->checkAccess(((NumStrides * Each->Stride) + leastStride()) *
                          Held.Type->Width / 8);
      const uint64_t LineStep = ByLines ? Each->Stride : 1;
      const uint64_t IndexStep = ByLines ? 1 : Each->Stride;
      for (const auto [Element, At] : enumerate(Held.ofLane(Number)))
        moveElement<Array>(Way, Each->Words, Element, Each->Address,
                           (At.Line * LineStep) + (At.Index * IndexStep));
    }
  });
}

using Halves = PackedArray<16>;

/// Returns the row and the column of one of a lane's two elements of a tile.
static std::pair<unsigned, unsigned> placeInTile(unsigned Lane, unsigned Half,
                                                 bool Transposed) {
  const unsigned Line = Lane / 4;
  const unsigned Index = (Lane % 4 * 2) + Half;
  return Transposed ? std::pair(Index, Line) : std::pair(Line, Index);
}

TileMove::TileMove(Direction Way, unsigned NumTiles, bool Transposes)
    : Way(Way), NumTiles(NumTiles), Transposes(Transposes) {
  (Way == Direction::Load ? NumResults : NumSources) = NumTiles;
}

void TileMove::run(const Lanes &Warp) const {
  for (unsigned Row = 0; Row < 8 * NumTiles; ++Row)
    Warp[Row]->checkAccess(8 * sizeof(uint16_t));
  for (const auto [Number, Each] : enumerate(Warp))
    for (unsigned Element = 0; Element < 2 * NumTiles; ++Element) {
      const auto [Row, Column] = placeInTile(Number, Element % 2, Transposes);
      moveElement<Halves>(Way, Each->Words, Element,
                          Warp[(Element / 2 * 8) + Row]->Address, Column);
    }
}

void TileTranspose::run(const Lanes &Warp) const {
  uint16_t Tile[8][8];
  for (const Direction Way : {Direction::Store, Direction::Load})
    for (const auto [Number, Each] : enumerate(Warp))
      for (const unsigned Half : {0, 1}) {
        const auto [Row, Column] =
            placeInTile(Number, Half, Way == Direction::Load);
        moveElement<Halves>(Way, Each->Words, Half, Tile[Row], Column);
      }
}

} // namespace warpheat::cpu::matrix
