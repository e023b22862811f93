// A function's basic blocks. Each has an empty twin in an LLVM function, so
// that LLVM's analyses, and counting/FlowGraph.h, work on PTX too.

#ifndef WARPHEAT_PTX_BLOCKS_H
#define WARPHEAT_PTX_BLOCKS_H

#include "ptx/Module.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

namespace warpheat::ptx {

/// Stands for the end of the function, where a block's number would be.
constexpr unsigned Leaves = ~0U;

struct Block {
  llvm::ArrayRef<Statement> Statements;
  /// The last of those, if it is a bra, brx, ret, exit or trap.
  const Statement *Jump = nullptr;
  /// Where that may go: for brx, one for each index.
  llvm::SmallVector<unsigned, 1> Targets;
  /// It may run on into the next block. After a guarded jump, nothing else
  /// leads to that one, which may be empty.
  bool RunsOn = false;
  /// Where code can be added: before its instructions, and before its jump.
  const char *Head = nullptr;
  const char *Tail = nullptr;
  llvm::BasicBlock *Twin = nullptr;

  bool branches() const { return Jump && RunsOn; }
};

/// What the twins of a module's functions share.
struct Twins {
  Twins();

  llvm::LLVMContext Context;
  llvm::Module Code;
  llvm::FunctionAnalysisManager Analyses;
};

class Blocks {
public:
  /// The first block is empty, and nothing jumps to it. With \p
  /// SplitsAfterCalls, the source position after each call starts a block,
  /// since fewer threads may reach it.
  static llvm::Expected<Blocks> of(const Symbol &Function, Twins &Shared,
                                   bool SplitsAfterCalls);

  const Symbol &function() const { return *Source; }
  llvm::Function &twin() const { return *All.front().Twin->getParent(); }
  unsigned size() const { return All.size(); }
  const Block &operator[](unsigned Index) const { return All[Index]; }
  unsigned indexOf(const llvm::BasicBlock *Twin) const {
    return Indices.lookup_or(Twin, Leaves);
  }
  /// The block that follows in the text.
  unsigned after(unsigned Index) const {
    return Index + 1 < size() ? Index + 1 : Leaves;
  }

  bool isReachable(unsigned Index) const {
    return Dominators->isReachableFromEntry(All[Index].Twin);
  }
  bool dominates(unsigned A, unsigned B) const {
    return Dominators->dominates(All[A].Twin, All[B].Twin);
  }
  const llvm::LoopInfo &loops() const { return *Loops; }
  const llvm::Loop *loopOf(unsigned Index) const {
    return Index == Leaves ? nullptr : Loops->getLoopFor(All[Index].Twin);
  }
  bool startsLoop(unsigned Index) const {
    return Loops->isLoopHeader(All[Index].Twin);
  }
  /// Those of \p Some that a thread can reach without passing another.
  llvm::SmallVector<unsigned> outermost(llvm::ArrayRef<unsigned> Some) const;

private:
  llvm::Error split(bool AfterCalls);
  void addTwins(Twins &Shared);

  const Symbol *Source = nullptr;
  std::vector<Block> All;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Indices;
  const llvm::DominatorTree *Dominators = nullptr;
  const llvm::LoopInfo *Loops = nullptr;
};

} // namespace warpheat::ptx

#endif
