// REQUIRES: cuda || hip
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

// 3 blocks of 96 threads; thread numbers 0, 3, ... 93 are 32 of each 96.
// CHECK-LABEL: choose:
// CHECK: Function count: 288
// CHECK-NEXT: Block counts: [96]
extern "C" __global__ void choose(int *Out, int A, int B) {
  Out[(blockIdx.x * 96) + threadIdx.x] = threadIdx.x % 3 == 0 ? A : B;
}

int main() {
  int *Out = shared<int>(288);
  choose<<<3, 96>>>(Out, 5, 7);
  finish();
  EXPECT(Out[99] == 5 && Out[100] == 7);
}
