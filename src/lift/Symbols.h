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
  /// \p Unique is null for a standalone module. Otherwise the module will be
  /// grafted, and must use the original's definitions of the symbols in
  /// \p Unique.
  Symbols(const ptx::Module &Ptx, llvm::Module &M,
          const llvm::DenseSet<const ptx::Symbol *> *Unique)
      : Ptx(Ptx), M(M), Unique(Unique) {}

  llvm::Expected<llvm::GlobalValue *> get(const ptx::Symbol &Symbol);
  /// Adds a variable that a function declares, in shared, global or constant
  /// memory.
  llvm::Expected<llvm::GlobalValue *> addScoped(const ptx::Declaration &Scoped);
  /// Queues a function's body for lifting, even if it would otherwise only be
  /// declared.
  llvm::Error require(const ptx::Symbol &Function);
  /// Returns a function whose body is still to be lifted, or two nulls.
  std::pair<const ptx::Symbol *, llvm::Function *> takePending();
  /// Sets the initializers of the variables added so far, in a standalone
  /// module. An initializer may add more symbols.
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
  llvm::DenseMap<const ptx::Symbol *, llvm::GlobalValue *> Globals;
  llvm::SetVector<const ptx::Symbol *> ToLift;
  size_t NumTaken = 0;
  llvm::SmallVector<const ptx::Symbol *> Uninitialized;
  llvm::GlobalVariable *DynamicShared = nullptr;
};

/// Fails unless LLVM can hold a variable of that size and alignment.
llvm::Error checkLayout(const ptx::Declaration &Variable);

bool declaresSharedMemory(const ptx::Symbol &Function);
/// Returns the functions whose addresses are taken.
std::vector<const ptx::Symbol *> findPointerTargets(const ptx::Module &Ptx);
/// Returns the functions and shared variables that must not be duplicated,
/// because the program could notice a second copy.
llvm::DenseSet<const ptx::Symbol *> findUniqueSymbols(const ptx::Module &Ptx);

} // namespace warpheat::lift

#endif
