// A function's basic blocks. An LLVM function with empty blocks mirrors their
// control flow graph, so that LLVM's analyses, and counting/FlowGraph.h, work
// on PTX too.

#ifndef WARPHEAT_PTX_BLOCKS_H
#define WARPHEAT_PTX_BLOCKS_H

#include "ptx/Module.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

namespace warpheat::ptx {

/// The block number that stands for the end of the function.
constexpr unsigned FunctionExit = ~0U;

struct Block {
  llvm::ArrayRef<Statement> Statements;
  /// The last statement, if it is a bra, brx, ret, exit or trap.
  const Statement *Jump = nullptr;
  /// The blocks that the jump may go to. A brx has one for each index.
  llvm::SmallVector<unsigned, 1> Targets;
  /// Whether control may continue into the next block. After a guarded jump,
  /// the next block has no other predecessor, and may be empty.
  bool FallsThrough = false;
  /// The points where code can be inserted: before the block's instructions,
  /// and before its jump.
  const char *Head = nullptr;
  const char *Tail = nullptr;
  llvm::BasicBlock *IrBlock = nullptr;

  /// Returns true if the block ends in a guarded jump.
  bool branches() const { return Jump && FallsThrough; }
};

/// Owns the LLVM functions that mirror a module's control flow, and their
/// analyses.
struct CfgContext {
  CfgContext();

  llvm::LLVMContext Context;
  llvm::Module Code;
  llvm::FunctionAnalysisManager Analyses;
};

class Blocks {
public:
  /// Splits a function into blocks. The first is empty, and nothing jumps to
  /// it. With \p SplitsAfterCalls, the source position after each call starts a
  /// block, since fewer threads may reach it.
  static llvm::Expected<Blocks> of(const Symbol &Function, CfgContext &Cfgs,
                                   bool SplitsAfterCalls);

  const Symbol &function() const { return *Source; }
  llvm::Function &irFunction() const {
    return *All.front().IrBlock->getParent();
  }
  unsigned size() const { return All.size(); }
  const Block &operator[](unsigned Index) const { return All[Index]; }
  unsigned indexOf(const llvm::BasicBlock *IrBlock) const {
    return Indices.lookup_or(IrBlock, FunctionExit);
  }
  /// Returns the block that follows in the text.
  unsigned after(unsigned Index) const {
    return Index + 1 < size() ? Index + 1 : FunctionExit;
  }

  bool isReachable(unsigned Index) const {
    return Dominators->isReachableFromEntry(All[Index].IrBlock);
  }
  bool dominates(unsigned A, unsigned B) const {
    return Dominators->dominates(All[A].IrBlock, All[B].IrBlock);
  }
  const llvm::LoopInfo &loops() const { return *Loops; }
  const llvm::Loop *loopOf(unsigned Index) const {
    return Index == FunctionExit ? nullptr
                                 : Loops->getLoopFor(All[Index].IrBlock);
  }
  bool startsLoop(unsigned Index) const {
    return Loops->isLoopHeader(All[Index].IrBlock);
  }
  /// Returns the reachable blocks of \p Subset that no other block of \p Subset
  /// dominates.
  llvm::SmallVector<unsigned> outermost(llvm::ArrayRef<unsigned> Subset) const;

private:
  llvm::Error split(bool AfterCalls);
  void buildCfg(CfgContext &Cfgs);

  const Symbol *Source = nullptr;
  std::vector<Block> All;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Indices;
  const llvm::DominatorTree *Dominators = nullptr;
  const llvm::LoopInfo *Loops = nullptr;
};

} // namespace warpheat::ptx

#endif
