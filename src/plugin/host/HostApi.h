#ifndef WARPHEAT_PLUGIN_HOST_HOSTAPI_H
#define WARPHEAT_PLUGIN_HOST_HOSTAPI_H

#include "abi/HostHooks.h"

#include "llvm/IR/Module.h"

namespace warpheat {

/// A call that may start kernels.
struct LaunchCall {
  /// The start of the function's name, which also matches forms such as _ptsz.
  llvm::StringLiteral NamePrefix;
  /// The index of the operand that is the stream, or that holds it. A negative
  /// index counts from the end.
  int Operand;
  /// An abi::StreamForm.
  unsigned Form = 0;
};

/// What the host's passes know of CUDA's, HIP's or OpenMP's runtime.
struct HostApi {
  /// The prefix of the symbols in this API's copy of Warpheat's runtime.
  llvm::StringLiteral Prefix;
  abi::RuntimeKind Kind;
  llvm::StringRef (*RuntimeBitcode)();
  /// The launch functions. The first entry that matches a name is used.
  llvm::ArrayRef<LaunchCall> Launches;
  llvm::ArrayRef<llvm::StringLiteral> Resets;
  /// The suffix of calls in which a null stream is the per-thread default
  /// stream.
  llvm::StringLiteral PerThreadSuffix;
  /// The functions that Warpheat's runtime replaces: KernelCalls for variants
  /// and launch facts, and ModuleCalls for code that is loaded at run time.
  llvm::ArrayRef<llvm::StringLiteral> KernelCalls;
  llvm::ArrayRef<llvm::StringLiteral> ModuleCalls;

  std::string hook(const llvm::Twine &Hook) const {
    return (Prefix + Hook).str();
  }
  const LaunchCall *findLaunch(llvm::StringRef Function) const;
};

extern const HostApi Cuda;
extern const HostApi Hip;
extern const HostApi OpenMp;

/// Returns true if \p M is the host side of a HIP file.
bool isHip(const llvm::Module &M);
/// Returns the API of the kernels that \p M defines.
const HostApi &apiOf(const llvm::Module &M);

} // namespace warpheat

#endif
