// A rehearsal leaves every kind of GPU memory as it found it, so the program
// passes its own check and no candidate needs a run of its own.
//
// REQUIRES: gpu
// RUN: %scratch
// RUN: warpheat optimize --run 'echo >> runs; ./app' -- %clang -O2 %s %cudart -o app 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=failed --implicit-check-not=dropped
// RUN: test $(wc -l < runs) -le 20

// CHECK: {{kept|lost:}} {{size1|any-size}}

#include "Test.h"

__device__ int Variable;

__global__ void bump(int *Plain, int *Pooled, int *Managed, int **Indirect) {
  atomicAdd(Plain, 1);
  atomicAdd(Pooled, 1);
  atomicAdd(Managed, 1);
  atomicAdd(*Indirect, 1);
  atomicAdd(&Variable, 1);
}

static int valueAt(const int *Device) {
  int Value = 0;
  cudaMemcpy(&Value, Device, sizeof(int), cudaMemcpyDefault);
  return Value;
}

int main() {
  int *Plain = nullptr, *Pooled = nullptr, *Hidden = nullptr;
  cudaMalloc(&Plain, sizeof(int));
  cudaFree(Plain);
  cudaMalloc(&Plain, sizeof(int));
  cudaMalloc(&Hidden, sizeof(int));
  cudaMallocAsync(&Pooled, sizeof(int), nullptr);
  for (int *Each : {Plain, Pooled, Hidden})
    cudaMemset(Each, 0, sizeof(int));
  int *Managed = shared<int>(1);
  int **Indirect = shared<int *>(1);
  *Indirect = Hidden;

  // 3 launches of 2 blocks of 64 threads.
  for (int Round = 0; Round < 3; ++Round)
    bump<<<2, 64>>>(Plain, Pooled, Managed, Indirect);
  finish();
  int Copy = 0;
  cudaMemcpyFromSymbol(&Copy, Variable, sizeof(int));
  EXPECT(valueAt(Plain) == 384 && valueAt(Hidden) == 384);
  EXPECT(valueAt(Pooled) == 384);
  EXPECT(*Managed == 384);
  EXPECT(Copy == 384);
}
