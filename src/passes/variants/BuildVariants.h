#ifndef WARPHEAT_PASSES_VARIANTS_BUILDVARIANTS_H
#define WARPHEAT_PASSES_VARIANTS_BUILDVARIANTS_H

#include "passes/target/GpuTarget.h"
#include "profile/BuiltKernels.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

struct VariantJob {
  Candidates Wanted;
  /// The same source compiled with the profile's counts; or null.
  llvm::Module *Weighted = nullptr;
  /// Ends each symbol, so that no other target or file has it.
  std::string Suffix;
  /// The device link decides how many registers a callee takes.
  bool Relocatable = false;
  /// LLVM's own, for one function.
  llvm::FunctionPassManager *Simplify = nullptr;
};

/// True for a kernel that can have variants: with OpenMP, a target region.
bool isKernel(const llvm::Function &F);

/// Adds the candidates that can be proved right to the module. Each is a
/// remark, whether built or declined.
BuiltKernels buildVariants(llvm::Module &M, const GpuTarget &Target,
                           const VariantJob &Job,
                           llvm::FunctionAnalysisManager &FAM);

/// What a training build must record of each kernel's launches.
BuiltKernels listFields(llvm::Module &M, const GpuTarget &Target);

/// Defines the symbols of another target's variants: for HIP, as abi/Amdgpu.h
/// says, and for OpenMP as copies of the generic kernel.
void addPlaceholders(llvm::Module &M, const Candidates &Others,
                     llvm::StringRef Suffix);

} // namespace warpheat

#endif
