// Maps source positions to the blocks that hold their code, using a function's
// .loc directives. A function that was inlined twice has its positions twice,
// and a block that holds inlined code also belongs to the position of the call.

#ifndef WARPHEAT_PTX_SOURCEMAP_H
#define WARPHEAT_PTX_SOURCEMAP_H

#include "ptx/Blocks.h"
#include "ptx/Location.h"

#include <deque>

namespace warpheat::ptx {

struct SourcePoint;

/// A function itself, or code that was inlined into it.
struct FunctionCopy {
  /// The symbol of the function that this is a copy of.
  llvm::StringRef Name;
  /// The call that was inlined, or null for the function itself.
  SourcePoint *Call = nullptr;
  Position First;
  std::map<Position, SourcePoint *> Points;
};

/// A source position within one copy of a function.
struct SourcePoint {
  Position At;
  FunctionCopy *In = nullptr;
  /// The blocks with code for this position, sorted and without duplicates.
  llvm::SmallVector<unsigned, 2> Blocks;
  /// In optimized code, those of the blocks in which every thread accesses
  /// memory for this position.
  llvm::SmallVector<unsigned, 2> AccessBlocks;
};

class SourceMap {
public:
  /// Two calls in one statement can be distinguished only in unoptimized code.
  SourceMap(const Module &M, const Blocks &Code, bool Optimized);

  /// Returns the function itself, followed by the copies inlined into it.
  const std::deque<FunctionCopy> &copies() const { return Copies; }
  /// Returns the position of a block's last statement, or null.
  const SourcePoint *atEndOf(unsigned Block) const { return Last[Block]; }

private:
  void read(unsigned Index);
  SourcePoint *pointOf(const Statement &Loc);
  FunctionCopy &copyFor(SourcePoint &Call, llvm::StringRef Name, Position At);
  bool continuesStatement(unsigned Index) const;
  static void addBlock(
      SourcePoint *Point, unsigned Index,
      decltype(SourcePoint::Blocks) SourcePoint::*List = &SourcePoint::Blocks);

  const Module &M;
  const Blocks &Code;
  const bool Optimized;
  std::deque<FunctionCopy> Copies;
  std::deque<SourcePoint> Points;
  std::vector<SourcePoint *> Last;
  std::map<Position, SourcePoint *> Latest;
  std::map<std::pair<const SourcePoint *, llvm::StringRef>, FunctionCopy *>
      Inlined;
  /// The positions of the last .loc and of the last instruction.
  SourcePoint *Current = nullptr;
  SourcePoint *Previous = nullptr;
};

} // namespace warpheat::ptx

#endif
