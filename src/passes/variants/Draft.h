#ifndef WARPHEAT_PASSES_VARIANTS_DRAFT_H
#define WARPHEAT_PASSES_VARIANTS_DRAFT_H

#include "passes/variants/Distances.h"

#include "llvm/ADT/StringSet.h"

namespace warpheat {

/// A variant under construction. Each step that assumes something adds to its
/// guard.
struct Draft {
  /// A copy of the kernel, with one more argument unless it is OpenMP's.
  llvm::Function &Body;
  const Candidate &Request;
  const GpuTarget &Target;
  BuiltVariant &Built;
  /// A device link will follow.
  bool Relocatable;

  /// The block that the program launches.
  std::array<unsigned, 3> Block = {};
  /// An upper bound on gridDim.x in the program's launch.
  int64_t MaxGridWidth = INT32_MAX;
  /// gridDim.x is exactly MaxGridWidth.
  bool HasExactGrid = false;
  /// The distances added to each pointer, found before fields became constants.
  DistancesByPointer Added = {};
  /// The variables and buffers in global memory that the guard proves unchanged
  /// while the kernel runs, each named as the source of a MemoryField.
  llvm::StringSet<> Unchanged = {};
  /// The site counters, or null if the variant is not instrumented.
  llvm::GlobalVariable *Counters = nullptr;

  unsigned threadsPerBlock() const { return Block[0] * Block[1] * Block[2]; }
  /// Returns the extra argument, which holds gridDim.x of the program's launch.
  llvm::Argument &gridWidth() const {
    return *Body.getArg(Body.arg_size() - 1);
  }
  KernelFields fields() const {
    return findFields(Body, Body.arg_size() - 1, Target);
  }
};

/// Returns the error with which a step declines the candidate.
inline llvm::Error decline(const llvm::Twine &Reason) {
  return llvm::createStringError(Reason);
}

/// Tells the optimizer that an index is below \p Limit.
inline llvm::CallInst *bound(llvm::CallInst *Read, uint64_t Limit) {
  Read->setMetadata(llvm::LLVMContext::MD_range, nullptr);
  Read->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, Limit)});
  return Read;
}

} // namespace warpheat

#endif
