#ifndef WARPHEAT_PASSES_VARIANTS_BOUNDS_H
#define WARPHEAT_PASSES_VARIANTS_BOUNDS_H

#include "passes/variants/Draft.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// The bytes that a kernel touches through each of its pointers, as offsets.
struct TouchedRanges {
  std::vector<BoundStep> Steps;
  /// The position of the step that gives the range, by the name of the
  /// pointer's field. A pointer with any access that is not bounded is missing.
  std::map<std::string, unsigned> ByPointer;
};

TouchedRanges findTouchedRanges(const Draft &Variant,
                                llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
