// REQUIRES: cuda || hip
// RUN: %scratch && %use-device
// RUN: warpheat %clang -O3 -fprofile-instr-generate-gpu %s %cudart -o app && ./app
// RUN: llvm-profdata show --counts --function=spin %arch.default.profraw | FileCheck %s

#include "Test.h"

// Two threads of 2^26 + 1 rounds of 64 trips, which is 2^32 + 64 trips each.
// All but one trip of a round take the branch.
// CHECK: Function count: 2
// CHECK-NEXT: Block counts: [134217730, 8589934720, 8455716990]
extern "C" __global__ void spin(unsigned Rounds, unsigned Skipped) {
  for (unsigned Round = 0; Round < Rounds; ++Round)
    for (unsigned Trip = 0; Trip < 64; ++Trip)
      if (Trip != Skipped)
        asm volatile("");
}

int main() {
  spin<<<1, 2>>>((1U << 26) + 1, 5);
  finish();
}
