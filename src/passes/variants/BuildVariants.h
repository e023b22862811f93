#ifndef WARPHEAT_PASSES_VARIANTS_BUILDVARIANTS_H
#define WARPHEAT_PASSES_VARIANTS_BUILDVARIANTS_H

#include "passes/target/GpuTarget.h"
#include "profile/BuiltKernels.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

struct VariantJob {
  Candidates Proposals;
  /// The same source, compiled with the profile's counts. It may be null.
  llvm::Module *Weighted = nullptr;
  /// The suffix of each variant's symbol, which no other target or file uses.
  std::string Suffix;
  /// The code is relocatable, so the device link decides a callee's registers.
  bool Relocatable = false;
  /// LLVM's function simplification pipeline.
  llvm::FunctionPassManager *Simplify = nullptr;
};

/// Returns true for a kernel that can have variants. With OpenMP, that is a
/// target region.
bool isKernel(const llvm::Function &F);

/// Adds to the module the candidates that can be proved correct. Emits a remark
/// for each candidate, whether it is built or declined.
BuiltKernels buildVariants(llvm::Module &M, const GpuTarget &Target,
                           const VariantJob &Job,
                           llvm::FunctionAnalysisManager &FAM);

/// Returns what a training build must record about each kernel's launches.
BuiltKernels listFields(llvm::Module &M, const GpuTarget &Target);

/// Defines the symbols of another target's variants: for HIP as empty kernels
/// (see abi/Amdgpu.h), and for OpenMP as copies of the generic kernel.
void addPlaceholders(llvm::Module &M, const Candidates &Others,
                     llvm::StringRef Suffix);

} // namespace warpheat

#endif
