// A new launch shape gives each thread its old indices, or is declined.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

__device__ __noinline__ int calleeIndex() { return threadIndex(); }

// CHECK-DAG: inCallee has no variant size1+4x128, because a function that it calls reads
__global__ void inCallee(int *Out) { Out[calleeIndex()] += 1; }

// CHECK-DAG: inPtx has no variant size1+4x128, because it has inline assembly
__global__ void inPtx(int *Out) {
  unsigned Thread = 0;
#ifdef __HIP__
  asm("" : "=v"(Thread) : "0"(+threadIdx.x));
#else
  asm("mov.u32 %0, %%tid.x;" : "=r"(Thread));
#endif
  Out[threadIndex()] += static_cast<int>(Thread);
}

// CHECK-DAG: leavesEarly has variant size1+4x128
__global__ void leavesEarly(int Count, int *Out) {
  const int I = threadIndex();
  if (I >= Count)
    return;
  Out[I] += 1;
  if (Out[I] % 3 == 0)
    return;
  Out[I] *= 2;
}

// CHECK-DAG: everyIndex has variant any-size+2x128
__global__ void everyIndex(unsigned *Out) {
  const unsigned Block =
      (((blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
  const unsigned Thread =
      (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
  Out[(Block * blockDim.x * blockDim.y * blockDim.z) + Thread] +=
      (Thread * 7) + (gridDim.z * 1000) + (Block << 16);
}

// CHECK-DAG: strides has variant any-size+8x128
__global__ void strides(int Count, int *Out) {
  for (int I = threadIndex(); I < Count;
       I += static_cast<int>(gridDim.x * blockDim.x))
    Out[I] += I;
}

int main(int NumWords, char ** /*Words*/) {
  int *Out = buffer<int>(2000);
  auto *Places = buffer<unsigned>(4000);
  inCallee<<<3, 64>>>(Out);
  launched("in a callee");
  inPtx<<<3, 64>>>(Out);
  launched("in PTX");
  leavesEarly<<<7, 40>>>(250, Out);
  // CHECK: partial warps: {{.*}}size1+4x128
  launched("partial warps");
  everyIndex<<<dim3(3, 2, 2), dim3(6, 5, 2)>>>(Places);
  launched("three axes");
  strides<<<3, 64>>>(1000, Out);
  launched("strides");
  endTraining(NumWords);

  everyIndex<<<dim3(5, 4, 3), dim3(6, 5, 2)>>>(Places);
  // CHECK: another grid: {{.*}}any-size+2x128
  launched("another grid");
  strides<<<1, 64>>>(1999, Out);
  // CHECK-NEXT: longer strides: {{.*}}any-size+8x128
  launched("longer strides");
}
