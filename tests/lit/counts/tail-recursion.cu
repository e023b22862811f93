// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && LEVELS=-O2 %check-counts %s %clang %cudart

// The plain build makes this recursion a loop. Calls would overflow the stack.

#include "Test.h"

// 32 threads make 50,001 calls each; one of those stops, and 25,000 are odd.
// CHECK-LABEL: descend:
// CHECK: Function count: 1600032
// CHECK-NEXT: Block counts: [32, 800000]
extern "C" __device__ void descend(unsigned *Out, unsigned Depth) {
  if (Depth == 0)
    return;
  if (Depth % 2 == 1)
    atomicAdd(Out, 1);
  descend(Out, Depth - 1);
}

__global__ void start(unsigned *Out, unsigned Depth) { descend(Out, Depth); }

int main() {
  auto *Out = shared<unsigned>(1);
  start<<<1, 32>>>(Out, 50000);
  finish();
  EXPECT(*Out == 800000);
}
