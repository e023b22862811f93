// A stride for each block may reach another buffer, but only in a grid that has
// a second block along that axis.
//
// REQUIRES: cuda
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

/// The last block leaves 5 + 1 in Out if its row is Out, and else 1 + 1.
// CHECK: batched has variant any-size, for {{.*}}2 buffers apart
__global__ void batched(int *Base, ptrdiff_t Stride, int *Out) {
  if (blockIdx.x + 1 != gridDim.x)
    return;
  Out[threadIdx.x] = 1;
  Base[(blockIdx.x * Stride) + threadIdx.x] = 5;
  Out[threadIdx.x] += 1;
}

int main(int NumWords, char ** /*Words*/) {
  int *First = buffer<int>(128);
  int *Second = buffer<int>(128);
  // In this order, the distance is positive.
  int *Base = First < Second ? First : Second;
  int *Out = First < Second ? Second : First;
  auto Launch = [&](const char *Label, unsigned Blocks, ptrdiff_t Stride) {
    batched<<<Blocks, 64>>>(Base, Stride, Out);
    launched(Label);
    int Got = 0;
    cudaMemcpy(&Got, Out, sizeof(int), cudaMemcpyDefault);
    return Got;
  };
  // CHECK: one block: {{.*}}any-size
  EXPECT(Launch("one block", 1, Out - Base) == 2);
  endTraining(NumWords);
  // CHECK-NEXT: two blocks: generic
  EXPECT(Launch("two blocks", 2, Out - Base) == 6);
}
