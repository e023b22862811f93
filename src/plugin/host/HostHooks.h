#ifndef WARPHEAT_PLUGIN_HOST_HOSTHOOKS_H
#define WARPHEAT_PLUGIN_HOST_HOSTHOOKS_H

#include "abi/HostHooks.h"
#include "profile/BuiltKernels.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Adds the calls of abi/HostHooks.h and the runtime to a host module, and
/// sends its launches through the runtime. \p DefaultPattern may be empty. A
/// module that needs none of this is left unchanged.
llvm::Error addHostHooks(llvm::Module &M, bool Trains,
                         llvm::StringRef DefaultPattern,
                         const BuiltKernels &Kernels);

/// Adds an abi::RuntimeNote that points to \p Target, in the same comdat group.
llvm::GlobalVariable &addNote(llvm::Module &M, abi::RuntimeKind Kind,
                              const llvm::Twine &Name,
                              llvm::GlobalVariable &Target);

/// Adds only the runtime's signal handling, runtime/linux/Signals.cpp.
llvm::Error catchSignals(llvm::Module &M);

} // namespace warpheat

#endif
