// Without counters this kernel fits 64 registers, and so 1,024 threads. Its
// counters must not push it past that limit, nor use any shared memory.

// RUN: %scratch
// RUN: %clang -O3 -Xcuda-ptxas -v -c %s 2>&1 | FileCheck %s
// RUN: warpheat %clang -O3 -fprofile-generate-gpu --cuda-device-only -S %s -o free.ptx
// RUN: %cuda-bin/ptxas -v --gpu-name %arch free.ptx 2>&1 | not FileCheck %s
// RUN: warpheat %clang -O3 -Xcuda-ptxas -v -fprofile-generate-gpu %s %cudart -o app 2>&1 | FileCheck %s
// RUN: %if gpu %{ ./app && test -s %arch.default_*.profraw %}

// CHECK: Used {{([1-5]?[0-9]|6[0-4])}} registers, {{.*}}49152 bytes smem

#include "Divisors.h"
#include "Test.h"

__global__ void sieve(unsigned *Out, unsigned Count) {
  __shared__ unsigned Found[12288];
  for (unsigned I = threadIdx.x; I < 12288; I += blockDim.x)
    Found[I] = 0;
  __syncthreads();
  for (unsigned Value = threadIdx.x; Value < Count; Value += blockDim.x)
    divisors<160>(Value, Found);
  __syncthreads();
  Out[threadIdx.x] = Found[threadIdx.x];
}

int main() {
  auto *Out = shared<unsigned>(1024);
  sieve<<<1, 1024>>>(Out, 16000);
  finish();
  EXPECT(Out[160] == 100);
}
