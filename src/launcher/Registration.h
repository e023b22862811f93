// Tells the runtime what was added to a source file's PTX. The plugin does that
// with IR; for host code that it does not see, the same is written as C++.

#ifndef WARPHEAT_LAUNCHER_REGISTRATION_H
#define WARPHEAT_LAUNCHER_REGISTRATION_H

#include "profile/BuiltKernels.h"

namespace warpheat {

struct HostTables {
  /// By stableName.
  BuiltKernels Kernels;
  /// Empty unless there are counters.
  std::string ModuleSymbol;
  /// Empty in a build that does not train.
  std::string RawPattern;
  /// Entries of the MappingSection.
  std::string Mappings;
  bool Relocatable = false;
};

/// Writes the body of a function that has the file's handle as `__handle`. A
/// record is an array of words, so it needs no header and no C++ standard.
class Registration {
public:
  /// \p Stub is an expression for the host's handle of the kernel.
  void addKernel(llvm::StringRef Name, llvm::StringRef Stub,
                 const BuiltKernel &Kernel);
  /// Returns the body. It gives the records to the function \p Hook, which has
  /// the parameters of __warpheat_register_v2.
  std::string finish(const HostTables &Added, llvm::StringRef Hook);

private:
  std::string define(llvm::StringRef Type, llvm::StringRef Items);
  template <typename T> std::string array(llvm::ArrayRef<T> Items);
  std::string variants(llvm::StringRef Name, const BuiltKernel &Kernel,
                       uint32_t &Count);

  std::string Body;
  std::string Kernels;
  unsigned NumKernels = 0;
  unsigned NumTables = 0;
  /// Each ends with a null.
  std::string VariantSymbols;
};

} // namespace warpheat

#endif
