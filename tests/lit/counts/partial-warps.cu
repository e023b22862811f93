// REQUIRES: cuda || hip
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

// Blocks of 1, 7, 33 and 5x3x3 = 45 threads, 2x3x2 = 12 of each: 12 * 86 =
// 1032. Bit k of the index is set in, of 0..6: 3, 3, 3; of 0..32: 16, 16, 16,
// 16, 16, 1; of 0..44: 22, 22, 21, 21, 16, 13. Times 12: 492, 492, 480, 444,
// 384, 168.
// CHECK-LABEL: bits:
// CHECK: Function count: 1032
// CHECK-NEXT: Block counts: [492, 492, 480, 444, 384, 168]
extern "C" __global__ void bits(int *Out) {
  const unsigned Index =
      threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
  if (Index & 1)
    atomicAdd(Out, 1);
  if (Index & 2)
    atomicAdd(Out + 1, 1);
  if (Index & 4)
    atomicAdd(Out + 2, 1);
  if (Index & 8)
    atomicAdd(Out + 3, 1);
  if (Index & 16)
    atomicAdd(Out + 4, 1);
  if (Index & 32)
    atomicAdd(Out + 5, 1);
}

int main() {
  int *Out = shared<int>(6);
  for (const dim3 Block : {dim3(1), dim3(7), dim3(33), dim3(5, 3, 3)})
    bits<<<dim3(2, 3, 2), Block>>>(Out);
  finish();
  EXPECT(Out[0] == 492 && Out[5] == 168);
}
