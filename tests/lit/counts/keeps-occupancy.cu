// Counters use registers. A kernel whose blocks wait for each other must keep
// the plain build's occupancy, and so the plain build's 32 registers.
//
// REQUIRES: cuda
// DEFINE: %{compile} = %clang -O3 -Xcuda-ptxas -v --cuda-device-only -c %s -o %t.o
// RUN: %{compile} 2>&1 | FileCheck %s
// RUN: warpheat %{compile} -fprofile-generate-gpu -DNEVER_WAITS 2>&1 | not FileCheck %s
// RUN: warpheat %{compile} -fprofile-generate-gpu 2>&1 | FileCheck %s
// RUN: warpheat %{compile} -fprofile-generate-gpu -fgpu-rdc 2>&1 | FileCheck %s

// CHECK: Used {{([12]?[0-9]|3[0-2])}} registers

#include "Divisors.h"

__global__ void sieve(unsigned *Found, unsigned Count, unsigned *Arrived) {
  for (unsigned Value = threadIdx.x; Value < Count; Value += blockDim.x)
    divisors<40>(Value, Found);
  atomicAdd(Arrived, 1);
#ifndef NEVER_WAITS
  while (atomicAdd(Arrived, 0) < gridDim.x * blockDim.x) {
  }
#endif
}
