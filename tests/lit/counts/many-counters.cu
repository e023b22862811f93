// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

// More slots than a warp has lanes, both in a loop and outside it, in a warp
// that is not full.

#include "Divisors.h"
#include "Test.h"

// Values 0..4999, and 0..49 once more: 72 + 1 are multiples of 70.
// CHECK-LABEL: _Z8divisorsILj70EEvjPj:
// CHECK: Function count: 5050
// CHECK-NEXT: Block counts: [73,
__global__ void sieve(unsigned *Out, unsigned Count) {
  divisors<70>(threadIdx.x, Out);
  for (unsigned Value = threadIdx.x; Value < Count; Value += blockDim.x)
    divisors<70>(Value, Out);
}

int main() {
  auto *Out = shared<unsigned>(71);
  sieve<<<1, 50>>>(Out, 5000);
  finish();
  EXPECT(Out[70] == 73);
}
