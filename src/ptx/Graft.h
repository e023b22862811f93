// Moves kernels from one compiler's module into another's, where they use that
// module's variables.

#ifndef WARPHEAT_PTX_GRAFT_H
#define WARPHEAT_PTX_GRAFT_H

#include "ptx/Module.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace warpheat::ptx {

/// True if a launch would pass both the same bytes.
bool haveSameParameters(const Symbol &One, const Symbol &Other);

class Graft {
public:
  /// The kernels come from \p Donor, which only declares the variables that it
  /// shares with \p Stock.
  Graft(const Module &Stock, const Module &Donor);

  /// Adds the kernel and all that it needs. If it cannot, it adds nothing, and
  /// returns why, as in "it calls through a pointer".
  std::string add(llvm::StringRef Kernel);
  bool empty() const { return Taken.empty(); }

  /// All of the stock, unchanged, and then what was added.
  std::string ptx() const;

private:
  using Symbols = llvm::SetVector<const Symbol *>;

  std::string checkShared(const Symbol &Declared) const;
  std::string follow(llvm::StringRef Text, llvm::StringRef Callee,
                     Symbols &Needed) const;
  std::string follow(const Symbol &From, Symbols &Needed) const;
  std::string copyOf(const Symbol &Own, llvm::StringRef Text) const;

  const Module &Stock;
  const Module &Donor;
  /// The stock's instructions that do not round correctly.
  llvm::StringSet<> Approximations;
  Symbols Taken;
};

} // namespace warpheat::ptx

#endif
