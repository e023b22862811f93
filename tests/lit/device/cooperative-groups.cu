// RUN: %scratch && %use-device && LEVELS=-O2 %check-counts %s %clang %cudart
// The warps of a wider tile spin for each other, a varying number of times.
// RUN: warpheat %clang -O2 -fprofile-generate-gpu -DWIDE_TILES %s %cudart -o app && ./app

#include "Test.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cassert>

namespace cg = cooperative_groups;

// CHECK-LABEL: groups:
// CHECK: Function count: 256
extern "C" __global__ void groups() {
  const cg::thread_block Block = cg::this_thread_block();
  const unsigned Rank = Block.thread_rank();
  const auto Eight = cg::tiled_partition<8>(Block);
  assert(cg::reduce(Eight, Rank, cg::plus<unsigned>()) ==
         (8 * (Rank & ~7U)) + 28);
  assert(cg::inclusive_scan(Eight, 1.0F) == static_cast<float>((Rank % 8) + 1));
#ifdef WIDE_TILES
  const auto TwoWarps = cg::tiled_partition<64>(Block);
  assert(cg::reduce(TwoWarps, Rank, cg::greater<unsigned>()) == (Rank | 63));
#endif
  Block.sync();
  if (Rank % 4 == 1) {
    const cg::coalesced_group Active = cg::coalesced_threads();
    assert(Active.size() == 8 && Active.thread_rank() == Rank % 32 / 4);
    assert(Active.shfl(Rank, 2) == (Rank & ~31U) + 9);
  }
}

int main() {
  groups<<<2, 128>>>();
  finish();
}
