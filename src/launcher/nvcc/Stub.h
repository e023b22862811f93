// nvcc's stub file registers a source file's kernels. What the plugin adds to
// Clang's host code is added there as text.

#ifndef WARPHEAT_LAUNCHER_NVCC_STUB_H
#define WARPHEAT_LAUNCHER_NVCC_STUB_H

#include "launcher/Registration.h"

namespace warpheat {

/// Returns the text of \p Stub, extended to register \p Added with the runtime.
llvm::Expected<std::string> extendStub(llvm::StringRef Stub,
                                       const HostTables &Added,
                                       bool PerThreadStreams = false);

} // namespace warpheat

#endif
