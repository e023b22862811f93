#ifndef WARPHEAT_PASSES_VARIANTS_FIELDS_H
#define WARPHEAT_PASSES_VARIANTS_FIELDS_H

#include "passes/target/GpuTarget.h"
#include "profile/BuiltKernels.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

namespace warpheat {

struct FieldReads {
  Field Of;
  /// The values that read the field: arguments, loads, or reads of a size.
  llvm::SmallVector<llvm::Value *, 1> Reads;
};

/// The fields by name: the six grid and block sizes, and then the fields of the
/// arguments in order.
using KernelFields =
    llvm::MapVector<std::string, FieldReads, llvm::StringMap<unsigned>>;

/// Returns the entry of that field, which is added if it is missing.
FieldReads &entryFor(KernelFields &Fields, Field Of);

/// Returns the grid and block sizes, and the numbers that \p Kernel reads from
/// its first \p NumArguments arguments.
KernelFields findFields(llvm::Function &Kernel, unsigned NumArguments,
                        const GpuTarget &Target);

using FieldsByRead = llvm::DenseMap<const llvm::Value *, Field>;

/// Maps each read of a field to that field. With \p Include, it maps only the
/// fields for which that returns true.
FieldsByRead fieldsByRead(const KernelFields &Fields,
                          llvm::function_ref<bool(Field)> Include = nullptr);

inline bool holdsPointer(Field Of) {
  return Of.Kind == abi::FieldKind::Pointer;
}

/// Returns true if a thread may write its copy of a structure passed by value.
bool mayBeWritten(const llvm::Argument &Structure);

} // namespace warpheat

#endif
