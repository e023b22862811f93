#ifndef WARPHEAT_PASSES_VARIANTS_FIELDS_H
#define WARPHEAT_PASSES_VARIANTS_FIELDS_H

#include "passes/target/GpuTarget.h"
#include "profile/BuiltKernels.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

namespace warpheat {

struct FieldReads {
  Field Of;
  /// Each is the field's value: an argument, a load or an index.
  llvm::SmallVector<llvm::Value *, 1> Reads;
};

/// By name: the shape's six, and then the arguments' in order.
using KernelFields =
    llvm::MapVector<std::string, FieldReads, llvm::StringMap<unsigned>>;

/// The numbers that a kernel reads from its first \p NumArguments arguments,
/// and its shape.
KernelFields findFields(llvm::Function &Kernel, unsigned NumArguments,
                        const GpuTarget &Target);

/// For a structure passed by value, of which each thread has a copy.
bool mayBeWritten(const llvm::Argument &Structure);

} // namespace warpheat

#endif
