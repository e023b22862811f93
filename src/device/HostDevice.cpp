// Counter updates for OpenMP's host device, where a warp is one thread and no
// counter is kept in a register.

#include <stdint.h>

// NOLINTBEGIN(misc-use-internal-linkage,readability-non-const-parameter)
extern "C" {

uint64_t __warpheat_active_lanes() { return 1; }
uint32_t __warpheat_rank(uint64_t /*Lanes*/) { return 0; }

/// Hashes the stack address to pick a shard, since threads' stacks are far
/// apart.
uint32_t __warpheat_multiprocessor() {
  const uint32_t Stack =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) >> 20;
  return Stack * 0x9e3779b9 >> 24;
}

void __warpheat_add(uint64_t *To, uint64_t Amount) {
  __atomic_fetch_add(To, Amount, __ATOMIC_RELAXED);
}

void __warpheat_add_lanes(uint64_t *To, bool Taken) {
  if (Taken)
    __atomic_fetch_add(To, 1, __ATOMIC_RELAXED);
}

void __warpheat_set_bit(uint32_t *Bitmap, uint32_t Bit) {
  __atomic_fetch_or(Bitmap + (Bit / 32), 1U << (Bit % 32), __ATOMIC_RELAXED);
}
}
// NOLINTEND(misc-use-internal-linkage,readability-non-const-parameter)
