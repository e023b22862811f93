// How often a thread retries is chance, so only the results are checked.

// RUN: %scratch && %use-device
// RUN: for level in -O0 -O3; do warpheat %clang $level -fprofile-generate-gpu %s %cudart -o app && ./app || exit 1; done

#include "Test.h"

#include <cuda_fp16.h>

struct Totals {
  int Lock, Guarded, Least, Arrived;
  unsigned Wrapped;
  double Sum;
  __half Ones;
};

__global__ void update(Totals *All) {
  const int Id = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  atomicMin(&All->Least, -Id);
  atomicInc(&All->Wrapped, 99);
  atomicAdd(&All->Sum, 0.5);
  atomicAdd(&All->Ones, __float2half(1));

  while (atomicCAS(&All->Lock, 0, 1) != 0) {
  }
  __threadfence();
  ++All->Guarded;
  __threadfence();
  atomicExch(&All->Lock, 0);
}

/// Every block waits for all the others. A GPU has room for them all at once.
__global__ void meet(Totals *All) {
  atomicAdd(&All->Arrived, 1);
  while (atomicAdd(&All->Arrived, 0) < static_cast<int>(gridDim.x)) {
  }
}

/// The same, in a loop that also does something else.
__global__ void meetBusily(Totals *All) {
  atomicAdd(&All->Arrived, -1);
  while (atomicAdd(&All->Arrived, 0) > 40 - static_cast<int>(gridDim.x))
    __syncthreads();
}

/// Only the fence makes this read the flag again.
__global__ void awaitNextWarp(int *Flag) {
  if (threadIdx.x == 32)
    atomicExch(Flag, 1);
  while (threadIdx.x == 0 && *Flag == 0)
    __threadfence();
}

int main() {
  auto *All = shared<Totals>(1);
  awaitNextWarp<<<1, 64>>>(shared<int>(1));
  update<<<7, 50>>>(All);
  meet<<<40, 1>>>(All);
  meetBusily<<<3, 1>>>(All);
  finish();
  EXPECT(All->Guarded == 350 && All->Least == -349 && All->Wrapped == 50);
  EXPECT(All->Sum == 175 && __half2float(All->Ones) == 350 &&
         All->Arrived == 37);
}
