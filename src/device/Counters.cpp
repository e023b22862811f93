// The pieces that the plugin builds counter updates from. Each is inlined, and
// works with whichever lanes happen to arrive together: none waits for a lane.

#include "device/Target.h"

extern "C" {

uint64_t __warpheat_active_lanes() { return __gpu_lane_mask(); }

/// Returns the position of this lane among \p Lanes.
uint32_t __warpheat_rank(uint64_t Lanes) {
  return __builtin_popcountll(Lanes & warpheat::lowerLanes());
}

bool __warpheat_any(uint64_t Lanes, bool Holds) {
  return __gpu_ballot(Lanes, Holds) != 0;
}

bool __warpheat_disagree(uint64_t Lanes, bool Holds) {
  const uint64_t TrueLanes = __gpu_ballot(Lanes, Holds);
  return TrueLanes != 0 && TrueLanes != Lanes;
}

bool __warpheat_differ(uint64_t Lanes, uint32_t Value) {
  return __gpu_ballot(Lanes,
                      Value != __gpu_read_first_lane_u32(Lanes, Value)) != 0;
}

uint32_t __warpheat_sum_by_shuffles(uint64_t Lanes, uint32_t Value) {
  const uint32_t Width = __gpu_num_lanes();
  if (static_cast<uint32_t>(__builtin_popcountll(Lanes)) == Width) {
    for (uint32_t Distance = 1; Distance < Width; Distance *= 2)
      Value += __gpu_shuffle_idx_u32(Lanes, __gpu_lane_id() ^ Distance, Value,
                                     Width);
    return Value;
  }
  uint32_t Sum = 0;
  for (uint64_t Rest = Lanes; Rest != 0; Rest &= Rest - 1)
    Sum += __gpu_shuffle_idx_u32(Lanes, __builtin_ctzll(Rest), Value, Width);
  return Sum;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it.
void __warpheat_add(Slot *To, uint64_t Amount) {
  __scoped_atomic_fetch_add(To, Amount, __ATOMIC_RELAXED,
                            __MEMORY_SCOPE_DEVICE);
}

/// Every thread of a launch enters the kernel, so the first thread adds the
/// count for all.
void __warpheat_add_grid(Slot *To) {
  if (__builtin_expect(__gpu_block_id_x() != 0, 1))
    return;
  if ((__gpu_block_id_y() | __gpu_block_id_z() | __gpu_thread_id_x() |
       __gpu_thread_id_y() | __gpu_thread_id_z()) != 0)
    return;
  __warpheat_add(To, warpheat::threadsInGrid());
}

/// A bit is set once and only read afterwards, so a stale read costs no more
/// than one extra atomic.
void __warpheat_set_bit(__gpu_global uint32_t *Bitmap, uint32_t Bit) {
  __gpu_global uint32_t *Word = Bitmap + (Bit / 32);
  const uint32_t Mask = 1U << (Bit % 32);
  if ((__scoped_atomic_load_n(Word, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP) &
       Mask) == 0)
    __scoped_atomic_fetch_or(Word, Mask, __ATOMIC_RELAXED,
                             __MEMORY_SCOPE_DEVICE);
}
}
