#ifndef WARPHEAT_PTX_DETACH_H
#define WARPHEAT_PTX_DETACH_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// Variants in a module of their own, to be loaded beside the program's.
struct Detached {
  std::string Text;
  /// The original module's global variables that the variants use. The new
  /// module has a constant array, named abi::AddressTable, that must be given
  /// their addresses in this order. It has no such array if this list is empty.
  std::vector<std::string> Globals;
  /// The original module's constant variables that the new module has a copy
  /// of, with the same name and initial value.
  std::vector<std::string> Constants;
};

/// Returns the kernels of \p Variants with all that they need from \p Original.
/// An error gives, as a clause, the reason why they cannot run outside that
/// module.
llvm::Expected<Detached> detach(const Module &Original, const Module &Variants);
/// Fails as detach would for a variant that is just like \p Kernel.
llvm::Error checkDetachable(const Module &Original, const Symbol &Kernel);

} // namespace warpheat::ptx

#endif
