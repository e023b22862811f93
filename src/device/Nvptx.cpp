#include "device/Target.h"

uint64_t warpheat::lowerLanes() {
  return static_cast<uint32_t>(__nvvm_read_ptx_sreg_lanemask_lt());
}

uint64_t warpheat::threadsInGrid() {
  const uint64_t Blocks = static_cast<uint64_t>(__gpu_num_blocks_x()) *
                          __gpu_num_blocks_y() * __gpu_num_blocks_z();
  const uint32_t Threads =
      __gpu_num_threads_x() * __gpu_num_threads_y() * __gpu_num_threads_z();
  return Blocks * Threads;
}

/// ptxas assumes that a vote's result is the same in all lanes, and so
/// multiplies it by the number of lanes that reach the atomic together. But
/// those lanes may come from different votes. ORing in a zero that depends on
/// the lane prevents this.
void __warpheat_add_for_warp(Slot *To, uint32_t Amount) {
  __warpheat_add(To, Amount | static_cast<uint32_t>(warpheat::lowerLanes() >>
                                                    (__gpu_num_lanes() - 1)));
}

void __warpheat_add_lanes(Slot *To, bool Taken) {
  const uint64_t Lanes = __gpu_lane_mask();
  const uint64_t TakenLanes = __gpu_ballot(Lanes, Taken);
  if (Taken && __warpheat_rank(TakenLanes) == 0)
    __warpheat_add_for_warp(To, __builtin_popcountll(TakenLanes));
}

/// The read is volatile because it is slow, and the optimizer would otherwise
/// move it from rare paths to hot ones.
uint32_t __warpheat_multiprocessor() {
  uint32_t Id = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(Id));
  return Id;
}

uint32_t __warpheat_sum_in_hardware(uint64_t Lanes, uint32_t Value) {
  return __nvvm_redux_sync_add(static_cast<int>(Value),
                               static_cast<int>(Lanes));
}

/// This is one predicated add. For a select, ptxas would emit an add and a
/// move.
uint32_t __warpheat_add_if(uint32_t Word, bool Holds, uint32_t Amount) {
  asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
      : "+r"(Word)
      : "r"(static_cast<uint32_t>(Holds)), "r"(Amount));
  return Word;
}
