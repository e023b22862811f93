// One build serves every AMD GPU and both widths of wave, so nothing here
// depends on a generation or on the version of the code object.

#include "device/Target.h"

uint64_t warpheat::lowerLanes() { return (uint64_t{1} << __gpu_lane_id()) - 1; }

/// This is not blocks times threads, since a launch may end in a partial block.
uint64_t warpheat::threadsInGrid() {
  return static_cast<uint64_t>(__builtin_amdgcn_grid_size_x()) *
         __builtin_amdgcn_grid_size_y() * __builtin_amdgcn_grid_size_z();
}

void __warpheat_add_for_warp(Slot *To, uint32_t Amount) {
  __warpheat_add(To, Amount);
}

/// When optimizing, the back end combines the lanes' atomics with a ballot of
/// its own. A ballot here would only add a second one.
void __warpheat_add_lanes(Slot *To, bool Taken) {
  if (Taken)
    __warpheat_add(To, 1);
}

/// The register that identifies a compute unit differs in each generation, so
/// this uses the block index. Blocks that run at the same time have nearby
/// indices, so they are spread over the shards just as well.
uint32_t __warpheat_multiprocessor() {
  return __gpu_block_id_x() + (__gpu_block_id_y() * 11) +
         (__gpu_block_id_z() * 37);
}

/// Adds the value of the lane \p Distance below, within a row of 16.
template <unsigned Distance> static uint32_t addFromBelow(uint32_t Value) {
  constexpr unsigned ShiftRowRight = 0x110;
  return Value + __builtin_amdgcn_update_dpp(0U, Value,
                                             ShiftRowRight + Distance, 0xf, 0xf,
                                             /*BoundControl=*/true);
}

/// Loops once for each distinct value, and there are few. LLVM's own wave
/// reduction cannot be used, since it folds the sum of a constant to that
/// constant.
static uint32_t sumByValues(uint64_t Lanes, uint32_t Value) {
  uint32_t Sum = 0;
  for (uint64_t Rest = Lanes; Rest != 0;) {
    const uint32_t Distinct = __builtin_amdgcn_readlane(static_cast<int>(Value),
                                                        __builtin_ctzll(Rest));
    const uint64_t Matching = __gpu_ballot(Rest, Value == Distinct);
    Sum += Distinct * __builtin_popcountll(Matching);
    Rest &= ~Matching;
  }
  return Sum;
}

/// A shuffle cannot be used, since on RDNA it stays within one half of a wave
/// of 64.
uint32_t __warpheat_sum_in_hardware(uint64_t Lanes, uint32_t Value) {
  if (static_cast<uint32_t>(__builtin_popcountll(Lanes)) != __gpu_num_lanes())
    return sumByValues(Lanes, Value);
  const uint32_t Rows =
      addFromBelow<8>(addFromBelow<4>(addFromBelow<2>(addFromBelow<1>(Value))));
  auto SumOfRow = [&](int Row) -> uint32_t {
    return __builtin_amdgcn_readlane(static_cast<int>(Rows), (Row * 16) + 15);
  };
  const uint32_t Low = SumOfRow(0) + SumOfRow(1);
  return __gpu_num_lanes() == 32 ? Low : Low + SumOfRow(2) + SumOfRow(3);
}

uint32_t __warpheat_add_if(uint32_t Word, bool Holds, uint32_t Amount) {
  return Word + (Holds ? Amount : 0);
}
