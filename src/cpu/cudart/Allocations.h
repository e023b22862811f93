// Tracks the allocations of all devices. These functions need the runtime's
// lock.

#ifndef WARPHEAT_CPU_CUDART_ALLOCATIONS_H
#define WARPHEAT_CPU_CUDART_ALLOCATIONS_H

#include "cpu/cudart/Api.h"

#include "llvm/ADT/ArrayRef.h"

#include <memory>

namespace warpheat::cpu {

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  Pinned,
  /// The last three kinds are allocated and freed elsewhere, and only tracked
  /// here.
  Registered,
  Variable,
  /// Device memory of another process, or at addresses that the program chose.
  Mapped
};

/// The bytes that a pool, or a device's graphs, have allocated.
struct Usage {
  uint64_t Bytes = 0;
  uint64_t PeakBytes = 0;

  void add(uint64_t Size) { PeakBytes = std::max(PeakBytes, Bytes += Size); }
};

struct Allocation {
  llvm::MutableArrayRef<char> Bytes;
  MemoryKind Kind;
  int Device;
  /// The usage of the pool that the memory came from, or null. The allocation
  /// may outlive the pool.
  std::shared_ptr<Usage> Pool;
  /// A graph keeps its memory's address, so only that graph releases it.
  bool BelongsToGraph = false;
  /// The file that backs the memory once it is shared with other processes, or
  /// -1.
  int SharedFile = -1;
};

/// Returns the size of the host's memory, which each device reports as its own.
uint64_t totalMemory();
uint64_t freeMemory();

/// Returns zeroed memory, or null.
void *allocate(size_t Size, MemoryKind Kind, int Device);
void noteAllocation(const Allocation &Alloc);
/// Returns false unless an allocation of one of \p Kinds starts at \p Start.
bool release(const void *Start, llvm::ArrayRef<MemoryKind> Kinds);
/// Releases a device's memory, except for variables, mappings and the memory of
/// graphs.
void releaseAllOf(int Device);

/// Returns the allocation that contains \p Address, or null.
Allocation *findAllocation(const void *Address);
void forEachAllocation(llvm::function_ref<void(const Allocation &)> Visit);

} // namespace warpheat::cpu

#endif
