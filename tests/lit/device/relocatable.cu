// RUN: %scratch && %use-device
// DEFINE: %{compile} = warpheat %clang -O2 -fgpu-rdc -fprofile-instr-generate-gpu
// RUN: %{compile} -c %s -o main.o && %{compile} -c -DOTHER %s -o other.o
// RUN: %{compile} --offload-link main.o other.o %cudart-static -o app && ./app
// RUN: llvm-profdata show --counts --function=take %arch.default.profraw | FileCheck %s

#include "Test.h"

extern __device__ int Next;
__device__ int take();

#ifdef OTHER
__device__ int Next = 10;
// CHECK: Function count: 96
__device__ int take() { return atomicAdd(&Next, 1); }
#else
__global__ void add(int *Sum) { atomicAdd(Sum, take()); }
__global__ void last(int *Value) { *Value = Next; }

int main() {
  int *Out = shared<int>(2);
  add<<<3, 32>>>(Out);
  last<<<1, 1>>>(Out + 1);
  finish();
  EXPECT(Out[0] == (96 * 10) + (95 * 96 / 2) && Out[1] == 106);
}
#endif
