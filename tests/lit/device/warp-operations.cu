// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

#include <cassert>

constexpr unsigned All = 0xffffffff;

// CHECK-LABEL: exchange:
// CHECK: Function count: 128
extern "C" __global__ void exchange() {
  const unsigned Lane = threadIdx.x % 32;
  assert(__shfl_sync(All, Lane, 3, 8) == (Lane & ~7U) + 3);
  assert(__shfl_up_sync(All, Lane, 2, 16) == (Lane % 16 < 2 ? Lane : Lane - 2));
  assert(__shfl_down_sync(All, Lane * 0.5, 5) ==
         (Lane > 26 ? Lane : Lane + 5) * 0.5);
  assert(__shfl_xor_sync(All, 1ULL << (2 * Lane), 1) ==
         1ULL << (2 * (Lane ^ 1)));

  assert(__any_sync(All, Lane == 7) && !__all_sync(All, Lane != 7));
  assert(__uni_sync(All, threadIdx.x < 32));
  assert(__match_any_sync(All, Lane / 4) == 0xfU << (Lane & ~3U));
  int Same = 0;
  assert(__match_all_sync(All, blockIdx.x, &Same) == All && Same);
  assert(__reduce_add_sync(All, Lane) == 31 * 32 / 2);
  assert(__reduce_min_sync(All, 5 - static_cast<int>(Lane)) == -26);

  // The halves of a warp name only themselves, at different places.
  if (Lane < 16)
    assert(__ballot_sync(0x0000ffff, Lane % 2) == 0x0000aaaa);
  else
    assert(__reduce_max_sync(0xffff0000, 100 - Lane) == 84);

  assert(__syncthreads_count(threadIdx.x % 3 == 0) == 22);
  assert(__syncthreads_or(threadIdx.x == 63) &&
         !__syncthreads_and(threadIdx.x != 63));
}

int main() {
  exchange<<<2, 64>>>();
  finish();
}
