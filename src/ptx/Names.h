// Distinguishes a function's local names from those of its module. The spelling
// is not enough: inline PTX may declare a register "tmp" in a module with a
// variable "tmp".

#ifndef WARPHEAT_PTX_NAMES_H
#define WARPHEAT_PTX_NAMES_H

#include "ptx/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace warpheat::ptx {

struct FunctionNames {
  explicit FunctionNames(const Symbol &Function);

  /// Returns true if this word of the function's body is not declared in the
  /// function. The word is then a symbol of the module, or a built-in like
  /// %tid.
  bool isOutside(llvm::StringRef Word) const {
    return Outside.contains(Word.begin());
  }

  /// The function's parameters, labels and variables, but not ranges such as
  /// %r<8>.
  llvm::DenseSet<llvm::StringRef> Declared;
  /// The names that appear in operands.
  llvm::DenseSet<llvm::StringRef> Used;

private:
  llvm::DenseSet<const char *> Outside;
};

/// Returns those words of \p Text that are neither numbers nor dotted.
llvm::SmallVector<llvm::StringRef> namesIn(llvm::StringRef Text);

/// Returns true if the statement only serves debuggers, as .loc does.
bool isDebugInfo(const Statement &Statement);

/// Returns true if the compiler made this variable for data that is never
/// written, such as a string literal. The program cannot name such a variable.
bool isCompilerData(const Symbol &Variable);

} // namespace warpheat::ptx

#endif
