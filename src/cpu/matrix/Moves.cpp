#include "cpu/matrix/Moves.h"

#include "cpu/matrix/PackedArray.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace warpheat::cpu::matrix {

template <typename Array>
static void moveElement(Direction Dir, void *Registers, uint64_t InRegisters,
                        void *Memory, uint64_t InMemory) {
  if (Dir == Direction::Load)
    Array::set(Registers, InRegisters, Array::get(Memory, InMemory));
  else
    Array::set(Memory, InMemory, Array::get(Registers, InRegisters));
}

FragmentMove::FragmentMove(Direction Dir, Fragment Frag, bool ByLines)
    : Dir(Dir), Frag(std::move(Frag)), ByLines(ByLines) {
  (Dir == Direction::Load ? NumResults : NumSources) = this->Frag.numWords();
}

void FragmentMove::run(const Lanes &Warp) const {
  const uint64_t NumStrides = (ByLines ? Frag.NumLines : Frag.LineLength) - 1;
  withWidth(Frag.Type->Width, [&]<typename Array>(Array) {
    for (const auto [Number, Member] : enumerate(Warp)) {
      // Every lane is meant to name the same matrix.
      if (Number == 0 || Member->Address != Warp[0]->Address ||
          Member->Stride != Warp[0]->Stride)
        Member->checkAccess(((NumStrides * Member->Stride) + leastStride()) *
                            Frag.Type->Width / 8);
      const uint64_t LineStride = ByLines ? Member->Stride : 1;
      const uint64_t IndexStride = ByLines ? 1 : Member->Stride;
      for (const auto [Element, At] : enumerate(Frag.ofLane(Number)))
        moveElement<Array>(Dir, Member->Words, Element, Member->Address,
                           (At.Line * LineStride) + (At.Index * IndexStride));
    }
  });
}

using Halves = PackedArray<16>;

/// Returns the row and the column of one of a lane's two elements of a tile.
static std::pair<unsigned, unsigned>
positionInTile(unsigned Lane, unsigned Half, bool Transposed) {
  const unsigned Line = Lane / 4;
  const unsigned Index = (Lane % 4 * 2) + Half;
  return Transposed ? std::pair(Index, Line) : std::pair(Line, Index);
}

TileMove::TileMove(Direction Dir, unsigned NumTiles, bool Transposes)
    : Dir(Dir), NumTiles(NumTiles), Transposes(Transposes) {
  (Dir == Direction::Load ? NumResults : NumSources) = NumTiles;
}

void TileMove::run(const Lanes &Warp) const {
  for (unsigned Row = 0; Row < 8 * NumTiles; ++Row)
    Warp[Row]->checkAccess(8 * sizeof(uint16_t));
  for (const auto [Number, Member] : enumerate(Warp))
    for (unsigned Element = 0; Element < 2 * NumTiles; ++Element) {
      const auto [Row, Column] =
          positionInTile(Number, Element % 2, Transposes);
      moveElement<Halves>(Dir, Member->Words, Element,
                          Warp[(Element / 2 * 8) + Row]->Address, Column);
    }
}

void TileTranspose::run(const Lanes &Warp) const {
  uint16_t Tile[8][8];
  for (const Direction Dir : {Direction::Store, Direction::Load})
    for (const auto [Number, Member] : enumerate(Warp))
      for (const unsigned Half : {0, 1}) {
        const auto [Row, Column] =
            positionInTile(Number, Half, Dir == Direction::Load);
        moveElement<Halves>(Dir, Member->Words, Half, Tile[Row], Column);
      }
}

} // namespace warpheat::cpu::matrix
