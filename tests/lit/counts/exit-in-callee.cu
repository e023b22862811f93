// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

__device__ __noinline__ void leaveIf(bool Leaves) {
  if (Leaves)
#ifdef __HIP__
    __builtin_amdgcn_endpgm();
#else
    asm volatile("exit;");
#endif
}

// Thread t starts t % 4 + 1 trips and finishes t % 4: for 64 threads, 16 * 10
// and 16 * 6 = 96, of which the odd threads finish 16 * (1 + 3).
// CHECK-LABEL: walk:
// CHECK: Function count: 64
// CHECK-NEXT: Block counts: [160, 64]
extern "C" __global__ void walk(int *Out, unsigned Trips) {
  for (unsigned Trip = 0; Trip < Trips; ++Trip) {
    leaveIf(Trip == threadIdx.x % 4);
    if (threadIdx.x % 2 == 1)
      atomicAdd(Out, 1);
  }
}

int main() {
  int *Out = shared<int>(1);
  walk<<<1, 64>>>(Out, 10);
  finish();
  EXPECT(*Out == 64);
}
