// Launch facts and variants for the kernels of a PTX module. Each kernel is
// lifted and compiled by itself, in parallel with the others.

#ifndef WARPHEAT_CODEGEN_KERNELS_H
#define WARPHEAT_CODEGEN_KERNELS_H

#include "profile/BuiltKernels.h"
#include "ptx/Module.h"

namespace warpheat::codegen {

/// Returns the kernel's record, with no fields or variants yet.
BuiltKernel withoutVariants(const ptx::Symbol &Kernel);

/// Returns the fields of \p Kernels, by symbol. A kernel that cannot be lifted
/// has only its grid and block dimensions.
BuiltKernels listFields(const ptx::Module &Ptx,
                        llvm::ArrayRef<const ptx::Symbol *> Kernels);

/// Returns true if the kernel has no call, no atomic and no instruction that
/// may interact with anything else, such as a volatile load. The test needs no
/// lifting.
bool isSelfContained(const ptx::Symbol &Kernel);
/// Returns true if the kernel's blocks may wait for each other.
bool mayWait(const ptx::Module &Ptx, const ptx::Symbol &Kernel);

/// Returns why a candidate is not even tried on a kernel's PTX from
/// \p Compiler, or an empty string if it is tried.
std::string whyNotFromPtx(const Candidate &Proposal, bool IsDebugBuild,
                          llvm::StringRef Compiler = "nvcc");

/// The candidates to compile for one kernel.
struct VariantRequest {
  const ptx::Module *Ptx = nullptr;
  const ptx::Symbol *Kernel = nullptr;
  /// The kernel's name in the profile.
  std::string Name;
  std::vector<Candidate> Proposals;
};

struct CompiledVariants {
  BuiltKernel Built;
  /// The PTX to graft: the variants and their callees. It is unset if all
  /// variants were declined.
  std::optional<ptx::Module> Ptx;

  /// Declines each variant that was built.
  void decline(llvm::StringRef Reason);
};

/// Compiles \p Requests in parallel, and calls \p OnCompiled with each one's
/// index and result, on the thread that compiled it. \p Suffix and
/// \p Relocatable are as in a VariantJob.
void compileVariants(
    llvm::ArrayRef<VariantRequest> Requests, llvm::StringRef Suffix,
    bool Relocatable,
    llvm::function_ref<void(size_t, CompiledVariants &)> OnCompiled);

/// Returns the first error in ptxas's output, without its source location.
inline llvm::StringRef firstPtxasError(llvm::StringRef Printed) {
  return Printed.split('\n').first.rsplit(": ").second;
}

} // namespace warpheat::codegen

#endif
