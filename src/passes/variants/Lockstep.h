#ifndef WARPHEAT_PASSES_VARIANTS_LOCKSTEP_H
#define WARPHEAT_PASSES_VARIANTS_LOCKSTEP_H

#include "passes/variants/Cooperation.h"

namespace warpheat {

/// Code that one thread is to run for several of the program's.
struct Ensemble {
  llvm::BasicBlock &Start;
  /// The values in which they differ, each with what it is for each of them.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::SmallVector<llvm::Value *>>>
      Differences;
  /// If not null, a way to run them one by one from the start.
  llvm::BasicBlock *OneByOne = nullptr;
};

/// Fails if a thread could not have its own copy of all that is private to it.
llvm::Error checkRepeatable(const llvm::Function &Body);

/// Copies the code so that it runs for all of them an instruction at a time,
/// and returns the copy's start. Every block of the function must have its
/// terminator, and \p Exit be the one that returns.
llvm::Expected<llvm::BasicBlock &> runInLockstep(const Ensemble &Threads,
                                                 llvm::BasicBlock &Exit,
                                                 const GpuTarget &Target);

/// Gives \p Body a new entry, which has its local variables and no terminator,
/// and one block that returns. Returns the old entry, and that block.
std::pair<llvm::BasicBlock &, llvm::BasicBlock &> enclose(llvm::Function &Body);

} // namespace warpheat

#endif
