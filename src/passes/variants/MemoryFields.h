#ifndef WARPHEAT_PASSES_VARIANTS_MEMORYFIELDS_H
#define WARPHEAT_PASSES_VARIANTS_MEMORYFIELDS_H

#include "passes/variants/Fields.h"

namespace warpheat {

/// A load at a fixed offset from a variable or from a pointer field.
struct MemoryRead {
  /// The variable, or the value of that pointer.
  llvm::Value *Base;
  /// The field that is read, or one field for each element of a vector.
  llvm::SmallVector<MemoryField, 1> Elements;
};

using MemoryReads = llvm::MapVector<llvm::LoadInst *, MemoryRead>;

/// Finds the plain loads of numbers at such offsets. \p Fields are the fields
/// of \p Body, or empty if it is not a kernel.
MemoryReads findMemoryReads(llvm::Function &Body, const KernelFields &Fields,
                            const GpuTarget &Target);

/// Returns true for a variable that no kernel can write.
bool isInConstantMemory(const llvm::Value &Base);

} // namespace warpheat

#endif
