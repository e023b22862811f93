// Which elements of a matrix each lane of a warp holds in its registers.

#ifndef WARPHEAT_CPU_MATRIX_FRAGMENTS_H
#define WARPHEAT_CPU_MATRIX_FRAGMENTS_H

#include "cpu/matrix/Elements.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace warpheat::cpu::matrix {

constexpr unsigned NumLanes = 32;

/// D = A * B + C, where A is M by K, and B is K by N.
struct Shape {
  unsigned M = 0, N = 0, K = 0;

  bool operator==(const Shape &) const = default;
};

enum class Role : uint8_t { A, B, Accumulator };

/// A line is a column of B, and a row of any other matrix. So each element of D
/// is made from one line of A and one line of B.
struct Position {
  uint16_t Line, Index;
};

struct Fragment {
  const ElementType *Type = nullptr;
  unsigned NumLines = 0, LineLength = 0;
  /// The positions of lane 0's elements in register order, then lane 1's, etc.
  std::vector<Position> Positions;

  unsigned perLane() const { return Positions.size() / NumLanes; }
  /// Returns the number of 32-bit words that each lane holds.
  unsigned numWords() const { return perLane() * Type->Width / 32; }
  llvm::ArrayRef<Position> ofLane(size_t Lane) const {
    return llvm::ArrayRef(Positions).slice(Lane * perLane(), perLane());
  }
};

// These functions require a shape that PTX allows for the type.

Fragment wmmaFragment(Shape Size, Role Use, const ElementType &Type);
Fragment mmaFragment(Shape Size, Role Use, const ElementType &Type);
/// Returns a fragment of mma.m8n8k4 on halves, in which a warp computes four
/// products. Their lines follow one another.
Fragment quadPairFragment(Role Use, const ElementType &Type, bool RowMajor);

} // namespace warpheat::cpu::matrix

#endif
