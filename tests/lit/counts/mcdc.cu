// The same function, over the same inputs, leaves the same counts and test
// vectors on the device as stock Clang records on the host.

// REQUIRES: cuda || hip
// RUN: %scratch && %use-device
// RUN: warpheat %clang -O2 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc %s %cudart -o app && ./app
// RUN: llvm-profdata merge --text --function=decide default.profraw -o host.txt
// RUN: llvm-profdata merge --text --function=decide %arch.default.profraw -o device.txt
// RUN: diff host.txt device.txt && FileCheck %s < device.txt

#include "Test.h"

// CHECK: Num Bitmap Bytes:
// CHECK-NEXT: $1
extern "C" __host__ __device__ bool decide(unsigned Bits) {
  return ((Bits & 1) != 0 && (Bits & 2) != 0) || (Bits & 4) != 0;
}

__global__ void tabulate(bool *Out) { Out[threadIdx.x] = decide(threadIdx.x); }

int main() {
  bool *Out = shared<bool>(5);
  tabulate<<<1, 5>>>(Out);
  finish();
  for (unsigned Bits = 0; Bits < 5; ++Bits)
    EXPECT(Out[Bits] == decide(Bits));
}
