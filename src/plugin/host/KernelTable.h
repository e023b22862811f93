#ifndef WARPHEAT_PLUGIN_HOST_KERNELTABLE_H
#define WARPHEAT_PLUGIN_HOST_KERNELTABLE_H

#include "profile/BuiltKernels.h"

#include "llvm/IR/Module.h"

namespace warpheat {

/// The host's handles for the kernels of this file, by their device names.
class KernelStubs {
public:
  explicit KernelStubs(llvm::Module &M);

  /// Adds each kernel's descriptor, and registers each variant as its kernel is
  /// registered. Returns an array of abi::RegisteredKernel, or null if it would
  /// be empty.
  llvm::GlobalVariable *emitTable(const BuiltKernels &Kernels);

  /// Returns true for the stub of a kernel that emitTable left out of its
  /// table.
  bool isUnlisted(const llvm::Value *Stub) const {
    return Unlisted.contains(Stub);
  }

private:
  /// A call such as __cudaRegisterFunction, or an entry for the device link.
  struct Registration {
    llvm::Constant *Stub;
    llvm::User *Registrar;
  };

  llvm::Constant *emitKernel(llvm::StringRef Name, const BuiltKernel &Kernel,
                             const Registration &Generic);
  void registerLike(const Registration &Generic, llvm::Constant *Handle,
                    llvm::StringRef Symbol);

  llvm::Module &M;
  llvm::StringMap<Registration> Registered;
  llvm::DenseSet<const llvm::Value *> Unlisted;
};

} // namespace warpheat

#endif
