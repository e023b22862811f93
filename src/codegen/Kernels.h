// Launch facts and variants for the kernels of a PTX module. Each kernel is
// lifted and compiled by itself, and several at once on a machine with the
// cores.

#ifndef WARPHEAT_CODEGEN_KERNELS_H
#define WARPHEAT_CODEGEN_KERNELS_H

#include "profile/BuiltKernels.h"
#include "ptx/Module.h"

namespace warpheat::codegen {

/// Returns the kernel's record, as yet with no fields or variants.
BuiltKernel withoutVariants(const ptx::Symbol &Kernel);

/// Returns the fields of \p Kernels, by symbol. One that cannot be lifted has
/// only its launch's shape.
BuiltKernels listFields(const ptx::Module &Ptx,
                        llvm::ArrayRef<const ptx::Symbol *> Kernels);

/// True if the kernel makes no call, and never reads memory afresh. That can be
/// told without lifting it.
bool isSelfContained(const ptx::Symbol &Kernel);
/// True if the kernel's blocks may wait for each other.
bool mayWait(const ptx::Module &Ptx, const ptx::Symbol &Kernel);

/// Returns why a candidate is not even tried on the PTX that \p Compiler made
/// of a kernel; or nothing.
std::string whyNotFromPtx(const Candidate &Wanted, bool IsDebugBuild,
                          llvm::StringRef Compiler = "nvcc");

struct VariantOrder {
  const ptx::Module *Ptx = nullptr;
  const ptx::Symbol *Kernel = nullptr;
  /// The name that the profile has for it.
  std::string Name;
  std::vector<Candidate> Wanted;
};

struct CompiledVariants {
  BuiltKernel Built;
  /// The variants and their callees, to graft; nothing if all were declined.
  std::optional<ptx::Module> Ptx;

  /// Declines each variant that was built.
  void decline(llvm::StringRef Reason);
};

/// Gives \p Take the index and the result of each order, on the thread that has
/// compiled it. \p Suffix and \p Relocatable are as in a VariantJob.
void compileVariants(llvm::ArrayRef<VariantOrder> Orders,
                     llvm::StringRef Suffix, bool Relocatable,
                     llvm::function_ref<void(size_t, CompiledVariants &)> Take);

/// Returns the first cause in what ptxas has printed, without its place.
inline llvm::StringRef firstPtxasError(llvm::StringRef Printed) {
  return Printed.split('\n').first.rsplit(": ").second;
}

} // namespace warpheat::codegen

#endif
