// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

// fibonacci(n) makes 2 F(n+1) - 1 calls, F(n+1) of them leaves. F(1)..F(8) add
// up to 54, and each n in 0..7 has 8 threads: 8 * (108 - 8) calls, 8 * 54
// leaves.
// CHECK-LABEL: fibonacci:
// CHECK: Function count: 800
// CHECK-NEXT: Block counts: [432]
extern "C" __device__ int fibonacci(int N) {
  if (N < 2)
    return N;
  return fibonacci(N - 1) + fibonacci(N - 2);
}

__global__ void tabulate(int *Out) {
  Out[threadIdx.x] = fibonacci(static_cast<int>(threadIdx.x % 8));
}

int main() {
  int *Out = shared<int>(64);
  tabulate<<<1, 64>>>(Out);
  finish();
  EXPECT(Out[7] == 13);
}
