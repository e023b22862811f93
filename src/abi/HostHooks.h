// The calls that the plugin adds to host code, and the runtime defines.

#ifndef WARPHEAT_ABI_HOSTHOOKS_H
#define WARPHEAT_ABI_HOSTHOOKS_H

#include "abi/Launches.h"

namespace warpheat::abi {

/// One for each instrumented source file, in that file's object.
struct HostModule {
  HostModule *Next;
  /// The host's name for the device variable that points to the manifest.
  const void *Symbol;
  /// The raw file's name when LLVM_PROFILE_FILE is not set.
  const char *DefaultPattern;
};

} // namespace warpheat::abi

extern "C" {
/// Runs from a constructor, before CUDA is initialized.
void __warpheat_register(warpheat::abi::HostModule *Module);
/// Likewise. \p DefaultPattern is null in a build that does not train.
void __warpheat_register_kernels(warpheat::abi::Kernel *Kernels, uint32_t Count,
                                 const char *DefaultPattern);
/// Follows each call that may have started a kernel; gets that call's result.
void __warpheat_after_launch(int Result);
void __warpheat_before_reset();
}

#endif
