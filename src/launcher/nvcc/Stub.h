// nvcc's stub file registers a source file's kernels. What the plugin adds to
// Clang's host code is added there as text.

#ifndef WARPHEAT_LAUNCHER_NVCC_STUB_H
#define WARPHEAT_LAUNCHER_NVCC_STUB_H

#include "profile/BuiltKernels.h"

namespace warpheat {

struct StubAdditions {
  /// By stableName.
  BuiltKernels Kernels;
  /// Empty unless there are counters.
  std::string ModuleSymbol;
  /// Empty in a build that does not train.
  std::string RawPattern;
  /// Entries of the MappingSection.
  std::string Mappings;
  bool Relocatable = false;
  bool PerThreadStreams = false;
};

llvm::Expected<std::string> extendStub(llvm::StringRef Stub,
                                       const StubAdditions &Added);

} // namespace warpheat

#endif
