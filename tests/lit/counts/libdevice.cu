// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

// IR counters also instrument libdevice, whose pow reports its branches to its
// caller.

#include "Test.h"

#include <cmath>

// 50 threads, in launches of 1 and of 20 trips.
// CHECK-LABEL: powers:
// CHECK: Function count: 100
// CHECK-NEXT: Block counts: [1050]
extern "C" __global__ void powers(double *Out, int Count) {
  const double Base = (threadIdx.x * 0.25) - 2;
  for (int I = 0; I < Count; ++I)
    Out[threadIdx.x] += pow(Base, I * 37.0) + pow(Base, 3.0) + sin(1e9 * I);
}

int main() {
  auto *Out = shared<double>(50);
  powers<<<1, 50>>>(Out, 1);
  finish();
  EXPECT(std::fabs(Out[16] - 9) < 1e-12);
  powers<<<1, 50>>>(Out, 20);
  finish();
}
