#ifndef WARPHEAT_PLUGIN_HOST_HOSTHOOKS_H
#define WARPHEAT_PLUGIN_HOST_HOSTHOOKS_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Adds the calls of abi/HostHooks.h to a host module, and the runtime with
/// them. A module that has no device code and calls no hooked function is left
/// as it is.
llvm::Error addHostHooks(llvm::Module &M, llvm::StringRef DefaultPattern);

} // namespace warpheat

#endif
