// REQUIRES: cuda || hip
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

// Threads that have returned are not waited for. Flushing their counts must not
// make them wait for the others, in the middle of a warp.

#include "Test.h"

// 4 blocks of 128; in each 83 return at once, 45 go on and 23 of those are
// even.
// CHECK-LABEL: reverse:
// CHECK: Function count: 512
// CHECK-NEXT: Block counts: [332, 92]
extern "C" __global__ void reverse(unsigned *Out, unsigned Count) {
  __shared__ unsigned Staged[128];
  if (threadIdx.x >= Count)
    return;
  Staged[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const unsigned Value = Staged[Count - 1 - threadIdx.x];
  const unsigned Lanes = __popc(__ballot_sync(~0U, true));
  if (threadIdx.x % 2 == 0)
    Out[threadIdx.x] = Value + (100 * Lanes);
  __syncthreads();
}

int main() {
  auto *Out = shared<unsigned>(128);
  reverse<<<4, 128>>>(Out, 45);
  finish();
  // The second warp keeps 45 - 32 = 13 lanes.
  EXPECT(Out[0] == 3244 && Out[44] == 1300);
}
