#ifndef WARPHEAT_PLUGIN_HOST_HOSTAPI_H
#define WARPHEAT_PLUGIN_HOST_HOSTAPI_H

#include "abi/HostHooks.h"

#include "llvm/IR/Module.h"

namespace warpheat {

/// A call that may start kernels.
struct LaunchCall {
  /// Also stands for the forms with other endings.
  llvm::StringLiteral Start;
  /// Of the stream, or of what holds it; negative counts from the end.
  int Operand;
  /// An abi::StreamForm.
  unsigned Form = 0;
};

/// What the host's passes know of CUDA's, HIP's or OpenMP's runtime.
struct HostApi {
  /// Starts the symbols of its copy of Warpheat's runtime.
  llvm::StringLiteral Prefix;
  abi::RuntimeKind Kind;
  llvm::StringRef (*RuntimeBitcode)();
  /// The first that fits decides.
  llvm::ArrayRef<LaunchCall> Launches;
  llvm::ArrayRef<llvm::StringLiteral> Resets;
  /// Ends the name of a call whose null stream is the thread's own.
  llvm::StringLiteral PerThreadSuffix;
  /// Warpheat's runtime has a function to call in place of each of these: for
  /// variants and launch facts, and for code that is loaded as the program
  /// runs.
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

/// True for the host side of a HIP file.
bool isHip(const llvm::Module &M);
/// That of the kernels which the file defines.
const HostApi &apiOf(const llvm::Module &M);

} // namespace warpheat

#endif
