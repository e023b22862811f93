// REQUIRES: cuda || hip
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

// Fields are 16 bits wide: these loops fill them many times over, at different
// moments in each lane.

#include "Test.h"

// Thread t of 40 makes 3000 + 30 t trips: 120000 + 30 * 780 = 143400, a
// multiple of 3 in each thread. The inner loop makes 0, 1 and 2 trips in turn.
// CHECK-LABEL: nest:
// CHECK: Function count: 40
// CHECK-NEXT: Block counts: [143400, 71700, 143400]
extern "C" __global__ void nest(volatile unsigned *Out, unsigned Period) {
  for (unsigned Trip = 0; Trip < 3000 + (30 * threadIdx.x); ++Trip) {
    if (Trip % 2 == 0)
      Out[threadIdx.x] = Trip;
    for (unsigned Inner = 0; Inner < Trip % Period; ++Inner)
      Out[40 + threadIdx.x] = Inner;
  }
}

int main() {
  auto *Out = shared<unsigned>(80);
  nest<<<1, 40>>>(Out, 3);
  finish();
  EXPECT(Out[1] == 3028);
}
