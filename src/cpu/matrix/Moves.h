// The instructions that move matrices between memory and registers.

#ifndef WARPHEAT_CPU_MATRIX_MOVES_H
#define WARPHEAT_CPU_MATRIX_MOVES_H

#include "cpu/matrix/Instruction.h"

namespace warpheat::cpu::matrix {

enum class Direction : uint8_t { Load, Store };

/// Implements wmma.load and wmma.store.
class FragmentMove final : public Instruction {
public:
  /// \p ByLines says whether the elements of a line are adjacent in memory.
  FragmentMove(Direction Dir, Fragment Frag, bool ByLines);
  void run(const Lanes &Warp) const override;

  /// Returns the stride of a matrix that has no padding.
  unsigned leastStride() const {
    return ByLines ? Frag.LineLength : Frag.NumLines;
  }

private:
  Direction Dir;
  Fragment Frag;
  bool ByLines;
};

/// Implements ldmatrix and stmatrix. Each register is a tile of 8 by 8 elements
/// of 16 bits, and lane 8 * I + J has the address of row J of tile I.
class TileMove final : public Instruction {
public:
  TileMove(Direction Dir, unsigned NumTiles, bool Transposes);
  void run(const Lanes &Warp) const override;

private:
  Direction Dir;
  unsigned NumTiles;
  bool Transposes;
};

/// Implements movmatrix.
class TileTranspose final : public Instruction {
public:
  TileTranspose() { NumSources = NumResults = 1; }
  void run(const Lanes &Warp) const override;
};

} // namespace warpheat::cpu::matrix

#endif
