// An argument is hidden from the compiler, and hidden again where the inlined
// callee shifts by it. The two must not cancel.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

__device__ __noinline__ unsigned lowBits(unsigned Bits, unsigned Width,
                                         float Added) {
  return (Bits & ((1U << Width) - 1)) + static_cast<unsigned>(Added - 3);
}

__global__ void masks(unsigned *Out, unsigned Bytes, float Added) {
  Out[threadIdx.x] = lowBits(blockDim.x, Bytes * 8, Added);
}

int main(int NumWords, char ** /*Words*/) {
  auto *Out = buffer<unsigned>(8);
  masks<<<1, 8>>>(Out, 4, 1000);
  // CHECK: whole width: {{.*}}size1+inline
  launched("whole width");
  endTraining(NumWords);
}
