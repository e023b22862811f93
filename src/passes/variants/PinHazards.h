// What Pins.cpp and LowerPins.cpp share.

#ifndef WARPHEAT_PASSES_VARIANTS_PINHAZARDS_H
#define WARPHEAT_PASSES_VARIANTS_PINHAZARDS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace warpheat::pins {

/// Why an operand is pinned.
enum class Hazard : uint8_t {
  /// LLVM leaves the operation undefined for some values.
  Undefined,
  /// LLVM or ptxas may round a constant differently from the GPU.
  Approximate,
  /// The operation is exact, except for denormals and the bits of a NaN.
  SpecialFloat,
  /// LLVM must not know which load the number comes from.
  Copied
};

/// How far the optimizer has come, which decides what may still be folded.
enum class Stage : uint8_t { BeforeAssuming, Optimizing, Finished };

/// Returns nothing unless \p Callee is a function that pins call.
std::optional<Hazard> hazardOfPin(const llvm::Function &Callee);
/// Returns nothing unless \p Pin is a pin.
std::optional<Hazard> hazardOf(const llvm::Value &Pin);

using Values = llvm::DenseSet<const llvm::Value *>;

/// Returns the values that a later pass, or ptxas, may turn into constants.
Values findMayBeConstant(llvm::Function &F, Stage Now);
/// Returns true if \p Operand is a constant, or is in \p MayBeConstant.
bool mayBeConstant(const llvm::Value *Operand, const Values &MayBeConstant);

/// Removes the pins of the operations that are safe even if the values in
/// \p MayBeConstant become constants, and folds what that makes constant.
void release(llvm::Function &F, const Values &MayBeConstant);

} // namespace warpheat::pins

#endif
