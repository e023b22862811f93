// What coverage must know of the PTX that Clang makes without its passes. That
// differs from nvcc's: each part of an expression has a position of its own, so
// has each jump, and a comment names each block after the construct that it
// belongs to:
//
//     .loc 1 7 13
//     @%p1 bra $L__BB4_3;
//     bra.uni $L__BB4_1;
//   $L__BB4_1:                  // %land.lhs.true

#ifndef WARPHEAT_PTX_CLANGCODE_H
#define WARPHEAT_PTX_CLANGCODE_H

#include "ptx/Blocks.h"
#include "ptx/Location.h"

namespace warpheat::ptx {

class ClangCode {
public:
  ClangCode(const Module &M, const Blocks &Code);

  /// Returns the first block with an instruction at \p At, not counting
  /// unconditional jumps. Where paths join, Clang gives the next jump whichever
  /// position it used last.
  std::optional<unsigned> firstBlockOf(const Position &At) const;
  /// Returns the position of the condition that a block computes. The block's
  /// branch may have the position of the whole statement instead.
  Position conditionOf(unsigned Block) const { return Conditions[Block]; }

  /// Returns whether the branch that ends a block is taken when its condition
  /// is false. Returns nothing if the source has no such condition, as for a
  /// switch's comparison or a test that Clang has added.
  std::optional<bool> jumpsIfFalse(unsigned Block) const;

private:
  const Blocks &Code;
  std::map<Position, unsigned> FirstBlocks;
  std::vector<Position> Conditions;
  /// The name that Clang gave each block, such as "if.then", or an empty
  /// string.
  std::vector<llvm::StringRef> Names;
};

/// Returns true for a constructor or destructor that only calls another of its
/// ABI forms, which has the same source lines.
bool delegatesToItself(const Symbol &Function);

} // namespace warpheat::ptx

#endif
