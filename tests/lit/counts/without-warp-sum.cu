// GPUs before sm_80 add across a warp with shuffles. Their PTX runs on any
// later GPU, here on whole and partial warps.

// RUN: %scratch && %use-device
// RUN: warpheat %clang-any-arch --offload-arch=sm_75 --cuda-include-ptx=all --no-offload-new-driver -O2 -fprofile-instr-generate-gpu %s %cudart -o app && ./app
// RUN: llvm-profdata show --counts --function=ramp sm_75.default.profraw | FileCheck %s

#include "Test.h"

// 0 + 1 + ... + 44 = 990 trips.
// CHECK: Function count: 45
// CHECK-NEXT: Block counts: [990]
extern "C" __global__ void ramp(volatile unsigned *Out) {
  for (unsigned Trip = 0; Trip < threadIdx.x; ++Trip)
    Out[threadIdx.x] = Trip;
}

int main() {
  ramp<<<1, 45>>>(shared<unsigned>(45));
  finish();
}
