// Elements with constant indices leave their array, but none that a variable
// index can reach. nvcc/grafts.test runs these kernels too.
//
// REQUIRES: cuda
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

// With a count of 128, the index reaches the elements 8 to 135.
// CHECK-DAG: bounded has variant size1+split-arrays
// CHECK-DAG: bounded has no variant any-size+split-arrays, because it has no local array with elements that can move to registers
__global__ void bounded(int Count, int *Data) {
  int Local[152];
#pragma unroll
  for (int I = 0; I < 152; ++I)
    Local[I] = Data[threadIndex()] + I;
#pragma unroll 1
  for (int I = 0; I < Count; ++I) {
    Local[8 + I] += Local[1];
    Local[1] += Local[135] + Local[136];
    Local[136] ^= Local[151]++;
  }
  Data[64 + threadIndex()] = Local[1] + Local[7] + Local[8] + Local[135];
}

__device__ __noinline__ void bump(int *Element) { Element[3] += 1; }

// CHECK-DAG: passedOn has no variant size1+split-arrays, because it has no local array
__global__ void passedOn(int *Data) {
  int Local[8] = {Data[0], 1, 2, 3, 4, 5, 6, 7};
  bump(&Local[Data[1] & 1]);
  Data[64 + threadIndex()] = Local[3] + Local[4];
}

// Only short messages are staged. A variant for a long one has a copy that
// never runs, and that would need more than the whole stack.
// CHECK-DAG: staged has no variant size1+split-arrays, because it has no local array
__global__ void staged(size_t Bytes, const int *In, int *Data) {
  struct {
    int Counts[8];
    char Stage[100];
  } Local;
  for (int I = 0; I < 8; ++I)
    Local.Counts[I] = I;
  Local.Counts[In[threadIndex()] & 7] += threadIndex();
  if (Bytes <= static_cast<size_t>(In[0])) {
    memcpy(Local.Stage, In, Bytes);
    Data[threadIndex()] = 1;
    __syncthreads();
    memcpy(&Data[64], Local.Stage, Bytes);
  }
  Data[threadIndex()] = Local.Counts[In[threadIndex() + 1] & 7];
}

// NOLINTNEXTLINE(misc-no-recursion)
__device__ __noinline__ int descend(int Depth) {
  return Depth < 2 ? Depth : descend(Depth - 1) + descend(Depth - 2);
}

// CHECK-DAG: recurses has no variant size1+split-arrays, because it may recurse
__global__ void recurses(int *Data) {
  int Local[16];
  for (int I = 0; I < 16; ++I)
    Local[I] = Data[I] + I;
  const int Depth = Local[Data[threadIndex()] & 7] & 3;
  Data[64 + threadIndex()] = descend(Depth) + Local[15];
}

int main(int NumWords, char ** /*Words*/) {
  int *Data = buffer<int>(128);
  bounded<<<1, 64>>>(128, Data);
  // CHECK: bounded: {{.*}}size1+split-arrays
  launched("bounded");
  passedOn<<<1, 64>>>(Data);
  launched("passed on");
  staged<<<1, 64>>>(2000000, buffer<int>(128), Data);
  launched("staged");
  recurses<<<1, 64>>>(Data);
  launched("recurses");
  endTraining(NumWords);
  bounded<<<1, 64>>>(144, Data);
  launched("longer");
}
