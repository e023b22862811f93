// The memory that the runtime knows of, on all devices. Needs its lock.

#ifndef WARPHEAT_CPU_CUDART_ALLOCATIONS_H
#define WARPHEAT_CPU_CUDART_ALLOCATIONS_H

#include "cpu/cudart/Api.h"

#include "llvm/ADT/ArrayRef.h"

namespace warpheat::cpu {

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  Pinned,
  /// These two belong to others, and are only noted.
  Registered,
  Variable
};

struct Allocation {
  llvm::MutableArrayRef<char> Bytes;
  MemoryKind Kind;
  int Device;
};

/// Of each device: the host's.
uint64_t totalMemory();
uint64_t freeMemory();

/// Zeroed memory, or null.
void *allocate(size_t Size, MemoryKind Kind, int Device);
void noteAllocation(const Allocation &Made);
/// False unless an allocation of one of \p Kinds starts there.
bool release(const void *Start, llvm::ArrayRef<MemoryKind> Kinds);
/// All but variables.
void releaseAllOf(int Device);

/// The allocation that holds this byte, or null.
const Allocation *findAllocation(const void *Address);
void forEachAllocation(llvm::function_ref<void(const Allocation &)> Visit);

} // namespace warpheat::cpu

#endif
