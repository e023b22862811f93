#ifndef WARPHEAT_PASSES_VARIANTS_LOCKSTEP_H
#define WARPHEAT_PASSES_VARIANTS_LOCKSTEP_H

#include "passes/variants/Cooperation.h"

namespace warpheat {

/// Several of the program's threads, whose code one coarsened thread runs.
struct CoarsenedThreads {
  llvm::BasicBlock &Start;
  /// Each value that differs among the threads, with its value for each thread.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::SmallVector<llvm::Value *>>>
      Differences;
  /// A block that runs the threads one by one from the start, or null.
  llvm::BasicBlock *OneByOne = nullptr;
};

/// Fails if a thread could not have its own copy of all that is private to it.
llvm::Error checkRepeatable(const llvm::Function &Body);

/// Copies the code so that it runs each instruction for all of \p Threads in
/// turn, and returns the start of the copy. Every block of the function must
/// have a terminator, and \p Exit must be the only block that returns.
llvm::Expected<llvm::BasicBlock &>
runInLockstep(const CoarsenedThreads &Threads, llvm::BasicBlock &Exit,
              const GpuTarget &Target);

/// Gives \p Body a new entry, which has its local variables and no terminator,
/// and one block that returns. Returns the old entry, and that block.
std::pair<llvm::BasicBlock &, llvm::BasicBlock &> enclose(llvm::Function &Body);

} // namespace warpheat

#endif
