// The runtime and the CPU device's stubs, for host code that the plugin does
// not see. They are built with Warpheat, and joined with the user's object.

#ifndef WARPHEAT_LAUNCHER_HOSTADDITIONS_H
#define WARPHEAT_LAUNCHER_HOSTADDITIONS_H

#include "launcher/ProfileFlags.h"
#include "support/Files.h"

namespace warpheat {

enum class HostRuntime : uint8_t { None, Dispatches, Trains };

struct HostAdditions {
  /// What the object's launches go through.
  HostRuntime Runtime = HostRuntime::None;
  /// The object gets the stubs that stand for cudart on the CPU device.
  bool CpuStubs = false;
};

/// Returns the runtime that all host code needs under these flags.
llvm::Expected<HostRuntime> hostRuntimeFor(const ProfileFlags &Flags);

/// Returns the calls of CUDA that must go through the runtime, each with the
/// function to call in its place.
std::map<std::string, std::string> forwardersOf(HostRuntime Runtime);

/// Links \p Added, and any \p Others, into \p Object.
llvm::Error joinAdditions(const std::string &Object, HostAdditions Added,
                          llvm::ArrayRef<std::string> Others,
                          const ScratchFolder &Scratch);

} // namespace warpheat

#endif
