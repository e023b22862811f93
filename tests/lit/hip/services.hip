// A kernel can use the host's services and ROCm's device libraries.
//
// REQUIRES: hip
// RUN: %scratch && %use-device
// RUN: warpheat %clang -O2 -fprofile-generate-gpu %s -o app && ./app | FileCheck %s
// RUN: (./app fail 2>&1; true) | FileCheck %s --check-prefix=FAIL

#include "Test.h"

#include <cassert>
#include <cmath>
#include <hip/hip_cooperative_groups.h>

__managed__ int Base = 40;

__global__ void speak(int Wrong) {
  // CHECK: lane 0 of a string longer than one packet can hold, with 42 2.50 -7 x
  // CHECK-NEXT: lane 1 of
  printf("lane %u of %s, with %d %.2f %lld %c\n", +threadIdx.x,
         "a string longer than one packet can hold", Base + 2, 2.5, -7LL, 'x');
  // FAIL: assertion {{.*}}Wrong == 1
  assert(Wrong == 1);
}

__global__ void allocate(int *Out) {
  auto *volatile Cell = static_cast<int *>(malloc(24));
  *Cell = static_cast<int>(threadIdx.x);
  __syncthreads();
  atomicAdd(Out, *Cell);
  free(Cell);
}

__global__ void acrossGrid(int *Out) {
  atomicAdd(Out, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(Out + 1, *static_cast<volatile int *>(Out));
}

__global__ void calculate(double *Out, double Large, float Small) {
  Out[0] = sin(Large);
  Out[1] = __sinf(Small) + __expf(Small) + rsqrtf(Small) + powf(Small, 3);
}

int main(int NumWords, char ** /*Words*/) {
  speak<<<1, 2>>>(NumWords);
  int *Out = shared<int>(3);
  int *Second = Out + 1;
  allocate<<<3, 100>>>(Out);
  void *Arguments[] = {static_cast<void *>(&Second)};
  EXPECT(hipLaunchCooperativeKernel(acrossGrid, 4, 70, Arguments, 0, nullptr) ==
         hipSuccess);
  auto *Numbers = shared<double>(2);
  calculate<<<1, 1>>>(Numbers, 1e22, 0.25F);
  finish();
  EXPECT(Out[0] == 3 * 4950 && Out[2] == 280 * 280);
  EXPECT(std::fabs(Numbers[0] - std::sin(1e22)) < 1e-15);
  EXPECT(std::fabs(Numbers[1] - std::sin(0.25) - std::exp(0.25) - 2.015625) <
         1e-5);
}
