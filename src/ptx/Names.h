// Tells a function's own names from those of its module. The spelling does not:
// inline PTX may declare a register "tmp" in a module with a variable "tmp".

#ifndef WARPHEAT_PTX_NAMES_H
#define WARPHEAT_PTX_NAMES_H

#include "ptx/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace warpheat::ptx {

struct FunctionNames {
  explicit FunctionNames(const Symbol &Function);

  /// Whether no declaration of the function covers this word of its body. The
  /// word is then a symbol of the module, or built in as %tid is.
  bool isOutside(llvm::StringRef Word) const {
    return Outside.contains(Word.begin());
  }

  /// Its parameters, labels and variables, but not ranges such as %r<8>.
  llvm::DenseSet<llvm::StringRef> Declared;
  /// The names that appear in operands.
  llvm::DenseSet<llvm::StringRef> Used;

private:
  llvm::DenseSet<const char *> Outside;
};

/// Returns those words of \p Text that are neither numbers nor dotted.
llvm::SmallVector<llvm::StringRef> namesIn(llvm::StringRef Text);

/// Whether the statement only serves debuggers, as .loc does.
bool isDebugInfo(const Statement &Line);

/// Whether the compiler made this variable for data that is never written, such
/// as a string literal. The program cannot name it.
bool isCompilerData(const Symbol &Variable);

} // namespace warpheat::ptx

#endif
