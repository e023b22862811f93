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

  /// Returns the first block in which a position has more than a jump. Where
  /// paths join, Clang gives the next jump whichever position it used last.
  std::optional<unsigned> firstBlockOf(const Position &At) const;
  /// Returns where the condition is that a block has worked out. Its branch may
  /// have the position of the whole statement.
  Position conditionOf(unsigned Block) const { return Conditions[Block]; }

  /// Says whether the branch that ends a block is taken if its condition is
  /// false. Returns nothing if it is no condition of the source: a step of a
  /// switch, or a test that Clang has added.
  std::optional<bool> jumpsIfFalse(unsigned Block) const;

private:
  const Blocks &Code;
  std::map<Position, unsigned> FirstBlocks;
  std::vector<Position> Conditions;
  /// By block: the name that starts there, such as "if.then"; or empty.
  std::vector<llvm::StringRef> Names;
};

/// True for a constructor or destructor that passes its work to another form of
/// itself, which has the same lines.
bool delegatesToItself(const Symbol &Function);

} // namespace warpheat::ptx

#endif
