// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

// Each instance has its own counters: 1 in 4 of 64 threads, then 1 in 8.
// CHECK-DAG: Block counts: [16]
// CHECK-DAG: Block counts: [8]
template <unsigned Step, typename Body> __global__ void every(Body Run) {
  if (threadIdx.x % Step == 0)
    Run(threadIdx.x);
}

int main() {
  auto *Out = shared<unsigned>(1);
  // Of the 16 + 8 calls, 5 + 2 are for threads above 40.
  // CHECK-DAG: Block counts: [7]
  auto CountHigh = [=] __device__(unsigned Thread) {
    if (Thread > 40)
      atomicAdd(Out, 1);
  };
  every<4><<<1, 64>>>(CountHigh);
  every<8><<<1, 64>>>(CountHigh);
  finish();
  EXPECT(*Out == 7);
}
