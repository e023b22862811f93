#ifndef WARPHEAT_PASSES_VARIANTS_PROGRAMMINGMODEL_H
#define WARPHEAT_PASSES_VARIANTS_PROGRAMMINGMODEL_H

#include "passes/variants/BuildVariants.h"
#include "passes/variants/Draft.h"

namespace warpheat {

/// What differs, for variants, between the kernels of CUDA or HIP and the
/// target regions of OpenMP, on any GPU. This class serves CUDA and HIP, and
/// openmp/OpenMpModel.cpp overrides it. GpuTarget::modelOf picks one of them.
class ProgrammingModel {
public:
  virtual ~ProgrammingModel() = default;

  // Call these on the model that GpuTarget::modelOf returns for a module.

  virtual bool canHaveVariants(const llvm::Function &F) const {
    return F.hasKernelCallingConv() && !F.isDeclaration();
  }
  /// Adds what \p Kernel reads of its launch to \p Fields, as findFields says.
  virtual void addFields(KernelFields &Fields, llvm::Function &Kernel,
                         unsigned NumArguments, const GpuTarget &Target) const;
  /// Returns true if KeepAddressesGeneric may run on the variants.
  virtual bool mayKeepAddressesGeneric() const { return true; }

  // Call these on the model that it returns for a kernel.

  /// Adds to \p Built the memory that the tuner must know of, beyond \p Fields.
  virtual void listMemory(llvm::Function &Kernel, const KernelFields &Fields,
                          const GpuTarget &Target, BuiltKernel &Built) const;
  /// Returns true for a call into the model's device runtime, which may be
  /// given functions to call back.
  virtual bool isRuntimeCall(const llvm::CallBase & /*Call*/) const {
    return false;
  }
  /// Returns true if a kernel's cluster attributes really ask for clusters.
  virtual bool hasClusters() const { return true; }
  /// Declines if a kernel with these effects can have no variants.
  virtual llvm::Error checkEffects(const KernelEffects & /*Effects*/) const {
    return llvm::Error::success();
  }
  /// Returns true if a variant that needs counts finds them in the kernel
  /// itself, rather than in the functions that the kernel starts.
  virtual bool hasCountsInKernel() const { return true; }
  /// Returns true if a variant's symbol may differ from variantSymbol's.
  virtual bool mayRenameVariants() const { return true; }
  /// Returns a copy of \p Kernel that can be launched in its place.
  virtual llvm::Function &copy(llvm::Function &Kernel, const llvm::Twine &Name,
                               const GpuTarget &Target) const;
  /// Turns such a copy into the variant, or declines.
  virtual llvm::Error transform(Draft &Variant, const KernelEffects &Effects,
                                const VariantJob &Job,
                                llvm::FunctionAnalysisManager &FAM) const;
  /// Defines \p Symbol, which names a variant that only another target has.
  virtual void addPlaceholder(llvm::Function &Kernel,
                              llvm::StringRef Symbol) const;
};

} // namespace warpheat

#endif
