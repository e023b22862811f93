// The runtime and the CPU device's stubs, for host code that the plugin does
// not see. They are built with Warpheat, and joined with the user's object.

#ifndef WARPHEAT_LAUNCHER_HOSTADDITIONS_H
#define WARPHEAT_LAUNCHER_HOSTADDITIONS_H

#include "passes/CompileJob.h"
#include "support/Files.h"

#include <map>

namespace warpheat {

struct HostAdditions {
  /// The runtime that the object's launches go through.
  HostRuntime Runtime = HostRuntime::None;
  /// The object gets the stubs that replace cudart on the CPU device.
  bool HasCpuStubs = false;
};

/// Returns the CUDA functions whose calls must go through the runtime, each
/// with the function to call instead.
std::map<std::string, std::string> forwardersOf(HostRuntime Runtime);

/// Links \p Added, and any \p Others, into \p Object.
llvm::Error joinAdditions(const std::string &Object, HostAdditions Added,
                          llvm::ArrayRef<std::string> Others,
                          const ScratchFolder &Scratch);

} // namespace warpheat

#endif
