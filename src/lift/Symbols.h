// The variables and functions of a lifted module. Each is added when it is
// first named, so lifting one kernel costs only what that kernel uses.

#ifndef WARPHEAT_LIFT_SYMBOLS_H
#define WARPHEAT_LIFT_SYMBOLS_H

#include "ptx/Module.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace warpheat::lift {

class Symbols {
public:
  /// \p Unique is null for a module that stands alone. Otherwise the module
  /// will be grafted, and must use the original's copy of those symbols.
  Symbols(const ptx::Module &Ptx, llvm::Module &M,
          const llvm::DenseSet<const ptx::Symbol *> *Unique)
      : Ptx(Ptx), M(M), Unique(Unique) {}

  llvm::Expected<llvm::GlobalValue *> get(const ptx::Symbol &Named);
  /// Adds a variable that a function declares, in shared, global or constant
  /// memory.
  llvm::Expected<llvm::GlobalValue *> addScoped(const ptx::Declaration &Scoped);
  /// Asks for a function's body, also where it would only be declared.
  llvm::Error require(const ptx::Symbol &Function);
  /// Returns a function whose body is still to be lifted, or two nulls.
  std::pair<const ptx::Symbol *, llvm::Function *> takePending();
  /// Gives the variables that have been named their values, in a module that
  /// stands alone. That may name more symbols.
  llvm::Error initializeAll();

  const ptx::Module &Ptx;

private:
  llvm::Expected<llvm::GlobalVariable *>
  addVariable(const ptx::Declaration &Variable, bool IsUnique);
  llvm::Expected<llvm::Function *> addFunction(const ptx::Symbol &Function);
  llvm::Error initialize(llvm::GlobalVariable &Variable,
                         const ptx::Declaration &Declared);

  llvm::Module &M;
  const llvm::DenseSet<const ptx::Symbol *> *Unique;
  llvm::DenseMap<const ptx::Symbol *, llvm::GlobalValue *> Known;
  llvm::SetVector<const ptx::Symbol *> Wanted;
  size_t NumTaken = 0;
  llvm::SmallVector<const ptx::Symbol *> Uninitialized;
  llvm::GlobalVariable *DynamicShared = nullptr;
};

/// Fails unless LLVM can hold a variable of that size and alignment.
llvm::Error checkLayout(const ptx::Declaration &Variable);

bool declaresSharedMemory(const ptx::Symbol &Function);
/// Finds the functions whose addresses are taken.
std::vector<const ptx::Symbol *> findPointerTargets(const ptx::Module &Ptx);
/// Finds the functions and shared variables of which a second copy could be
/// told from the first.
llvm::DenseSet<const ptx::Symbol *> findUniqueSymbols(const ptx::Module &Ptx);

} // namespace warpheat::lift

#endif
