// Registers with the runtime what was added to a source file's PTX. The plugin
// generates IR for that. For host code that the plugin does not see, this file
// generates C++.

#ifndef WARPHEAT_LAUNCHER_REGISTRATION_H
#define WARPHEAT_LAUNCHER_REGISTRATION_H

#include "profile/BuiltKernels.h"

namespace warpheat {

struct HostTables {
  /// The file's kernels, by stableName.
  BuiltKernels Kernels;
  /// The variable that points to the manifest, if there are counters.
  std::optional<std::string> ModuleSymbol;
  /// The default name of the raw files, in a training build.
  std::optional<std::string> RawPattern;
  /// Entries of abi::MappingSection.
  std::string Mappings;
  bool Relocatable = false;
};

/// A kernel of HostTables, by name, and a C++ expression for its host stub.
struct KernelStub {
  llvm::StringRef Name;
  std::string Expression;
};

/// Returns the definition of a C++ function \p Function, which takes the handle
/// of the file's fat binary and registers \p Tables with the runtime. It needs
/// no header, and only a declaration of __cudaRegisterVar.
std::string registrationSource(llvm::StringRef Function,
                               const HostTables &Tables,
                               llvm::ArrayRef<KernelStub> Stubs);

} // namespace warpheat

#endif
