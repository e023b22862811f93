// REQUIRES: nvcc
// RUN: %scratch && %use-device
// RUN: warpheat cover --divergence --lcov app.lcov --run ./app -- %nvcc -O3 %s -o app | FileCheck %s --check-prefix=TABLE
// RUN: FileCheck %s < app.lcov
// RUN: warpheat --heat %nvcc -O3 -fprofile-generate %s -o app && ./app
// RUN: warpheat merge *.profraw -o app.heat && warpheat report app.heat --html site
// RUN: grep 'counted after nvcc optimized it' site/index.html

#include "Test.h"

// 100 threads call it for 0 to 99 and for their negatives, 99 of them below 0.
// CHECK-DAG: DA:[[@LINE+4]],200
// CHECK-DAG: DA:[[@LINE+4]],99
// CHECK-DAG: DA:[[@LINE+4]],101
template <typename T> __device__ __forceinline__ T magnitude(T Value) {
  if (Value < 0)
    return -Value;
  return Value;
}

// Inlined, the return has no code. It is left out, and not shown as unrun.
// RUN: not grep -x 'DA:%(line+3),0' app.lcov
__device__ __forceinline__ int doubled(int Value) {
  Value *= 2;
  return Value;
}

// What follows both returns is no part of the second, which does not run.
// CHECK-DAG: DA:[[@LINE+4]],0
__device__ unsigned char pick(int First, int Second) {
  if (First >= 0)
    return First;
  return Second;
}

// CHECK-DAG: DA:[[@LINE+1]],0
__device__ int unused(int Value) { return Value + 1; }

// Thread I goes round I % 4 times: 25 * (0 + 1 + 2 + 3). None is past 100.
// CHECK-DAG: DA:[[@LINE+7]],150
// CHECK-DAG: DA:[[@LINE+8]],0
// TABLE: lines.cu {{.*}} [[@LINE-9]]-[[@LINE-5]], [[@LINE+7]]
static __global__ void sum(int *Out) {
  const int Index = static_cast<int>(threadIdx.x);
  Out[Index] = magnitude(Index) + static_cast<int>(magnitude(-1.0 * Index));
  for (int Round = 0; Round < Index % 4; ++Round)
    Out[Index] += Round;
  if (Index > 100)
    Out[Index] = 0;
  Out[Index] = doubled(Out[Index]) + pick(Index, 0);
}

int main() {
  int *Out = shared<int>(100);
  sum<<<1, 100>>>(Out);
  finish();
  EXPECT(Out[99] == (2 * ((2 * 99) + 3)) + 99);
}
