// Where C++ leaves a result undefined, a variant gives the generic kernel's.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

__global__ void overflows(int Seed, int *Out) {
  Out[threadIndex()] = ((Seed * 1103515245) + 12345) % 1000;
}

// The last mask is of all 32 bits.
__global__ void masks(int Bits, unsigned *Data) {
  unsigned Sum = 0;
  for (int Width = 0; Width <= Bits; Width += 8)
    Sum += Data[threadIndex()] & ((1U << Width) - 1);
  Data[threadIndex()] = Sum;
}

__global__ void fullMask(int Bits, unsigned *Out) {
  Out[threadIndex()] = (1U << Bits) - 1;
}

__device__ __noinline__ float scaled(unsigned Value, int Width, float Square) {
  return static_cast<float>(Value & ((1U << Width) - 1)) * rsqrtf(Square);
}
static constexpr __device__ int Widths[2] = {8, 32};
__device__ __noinline__ unsigned maskAt(const int *Width) {
  return (1U << *Width) - 1;
}
// CHECK: literals has variant size1+inline,
__global__ void literals(float *Out) {
  Out[threadIndex()] = scaled(threadIdx.x, 32, 3) + scaled(threadIdx.x, 4, 7) +
                       static_cast<float>(maskAt(Widths + 1) - maskAt(Widths));
}

__device__ __noinline__ int paths(int Steps) {
  return Steps < 2 ? 1 : paths(Steps - 1) * 3 + paths(Steps - 2);
}
// CHECK: recurses has no variant size1+4x128, because it may recurse
__global__ void recurses(int *Data) {
  Data[threadIndex()] = paths(Data[threadIndex()] & 3);
}

__global__ void zeros(unsigned Mask, int *Out) {
#ifdef __NVCC__
  Out[threadIndex()] = __clz(Mask) + __ffs(Mask * threadIdx.x);
#else
  Out[threadIndex()] = __builtin_clz(Mask) + __builtin_ctz(Mask * threadIdx.x);
#endif
}

int main() {
  overflows<<<1, 64>>>(3, buffer<int>(64));
  // CHECK: overflows: size1 any-size
  launched("overflows");
  masks<<<1, 64>>>(32, buffer<unsigned>(64));
  // CHECK-NEXT: masks: size1 any-size
  launched("masks");
  fullMask<<<1, 64>>>(32, buffer<unsigned>(64));
  // CHECK-NEXT: full mask: size1 any-size
  launched("full mask");
  literals<<<1, 64>>>(buffer<float>(64));
  launched("literals");
  recurses<<<1, 64>>>(buffer<int>(64));
  launched("recurses");
  zeros<<<1, 64>>>(0, buffer<int>(64));
  launched("zeros");
}
