#ifndef WARPHEAT_PASSES_VARIANTS_STEERING_H
#define WARPHEAT_PASSES_VARIANTS_STEERING_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"

namespace warpheat {

/// The values that a kernel computes from some of its inputs alone, and that
/// decide what code it runs.
struct Steering {
  Steering(llvm::Function &Body, llvm::ArrayRef<llvm::Value *> InputValues);

  /// Returns the inputs from which \p Results are computed.
  llvm::SetVector<llvm::Value *>
  inputsOf(llvm::ArrayRef<llvm::Value *> Results) const;

  /// The boolean values, and the conditions of switches.
  llvm::SetVector<llvm::Value *> Conditions;
  /// The integers that decide when a loop ends.
  llvm::SetVector<llvm::Value *> Bounds;
  llvm::SetVector<llvm::Value *> Divisors;

private:
  void findBounds(llvm::Function &Body);

  llvm::DenseSet<llvm::Value *> Inputs;
  /// The inputs, and all that is computed from them and from constants.
  llvm::SetVector<llvm::Value *> Derived;
};

} // namespace warpheat

#endif
