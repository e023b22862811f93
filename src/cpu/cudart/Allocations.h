// The memory that the runtime knows of, on all devices. Needs its lock.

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
  /// These three belong to others, and are only noted.
  Registered,
  Variable,
  /// Device memory of another process, or at addresses that the program chose.
  Mapped
};

/// The bytes that a pool, or a device's graphs, have given out.
struct Usage {
  uint64_t Bytes = 0;
  uint64_t PeakBytes = 0;

  void add(uint64_t Size) { PeakBytes = std::max(PeakBytes, Bytes += Size); }
};

struct Allocation {
  llvm::MutableArrayRef<char> Bytes;
  MemoryKind Kind;
  int Device;
  /// Null unless it came from a pool, which it may outlive.
  std::shared_ptr<Usage> Pool;
  /// A graph keeps its memory's address, so only that graph releases it.
  bool BelongsToGraph = false;
  /// The file that holds it, once it is shared with other processes; or -1.
  int SharedFile = -1;
};

/// Of each device: the host's.
uint64_t totalMemory();
uint64_t freeMemory();

/// Zeroed memory, or null.
void *allocate(size_t Size, MemoryKind Kind, int Device);
void noteAllocation(const Allocation &Alloc);
/// False unless an allocation of one of \p Kinds starts there.
bool release(const void *Start, llvm::ArrayRef<MemoryKind> Kinds);
/// All but variables and graphs' memory.
void releaseAllOf(int Device);

/// The allocation that holds this byte, or null.
Allocation *findAllocation(const void *Address);
void forEachAllocation(llvm::function_ref<void(const Allocation &)> Visit);

} // namespace warpheat::cpu

#endif
