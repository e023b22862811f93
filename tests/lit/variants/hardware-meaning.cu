// These kernels work on a GPU, though C++ leaves most of them undefined. Every
// candidate must do what the generic kernel does. nvcc/grafts.test runs them
// too.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s \
// RUN:   --check-prefixes=CHECK,%api --allow-unused-prefixes

#include "Launches.h"

// An older Clang's headers lack __ldcg.
#if defined(__clang__) && __clang_major__ < 20 && !defined(__NVCC__)
static __device__ int __ldcg(const int *From) {
  int Value = 0;
  asm volatile("ld.global.cg.s32 %0, [%1];" : "=r"(Value) : "l"(From));
  return Value;
}
#endif

// Other threads reach the same memory through their own restricted pointers.
__device__ __forceinline__ void spread(int *__restrict__ Cells,
                                       unsigned Count) {
  for (unsigned Reach = 1; Reach < Count; Reach *= 2) {
    const int Other = Cells[threadIdx.x ^ Reach];
    __syncthreads();
    Cells[threadIdx.x] += Other;
    __syncthreads();
  }
}
__global__ void restrictedInCallee(int *Out) {
  __shared__ int Cells[64];
  Cells[threadIdx.x] = 1;
  __syncthreads();
  spread(Cells, blockDim.x);
  Out[threadIndex()] = Cells[threadIdx.x];
}
__global__ void restrictedArgument(int *__restrict__ Out, unsigned Count) {
  int *Cells = Out + (size_t{blockIdx.x} * 64);
  Cells[threadIdx.x] = 1;
  __syncthreads();
  for (unsigned Reach = 1; Reach < Count; Reach *= 2) {
    const int Other = Cells[threadIdx.x ^ Reach];
    __syncthreads();
    Cells[threadIdx.x] += Other;
    __syncthreads();
  }
}

// Unrolled, the casts are of constants, and the last two are out of range.
__global__ void castInLoop(int *Out, int Count, float Top) {
  unsigned Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += static_cast<unsigned>(Top - (3 * static_cast<float>(I)));
  Out[threadIndex()] = static_cast<int>(Sum);
}

// A thread that does the work of a column has constants for threadIdx.y.
__global__ void castOfIndex(int *Out) {
  Out[(threadIndex() * 4) + threadIdx.y] = static_cast<int>(
      9 + static_cast<unsigned>(1 - static_cast<float>(threadIdx.y)));
}

__global__ void narrowCasts(int *Out, float Large, double Huge) {
  Out[threadIndex()] = static_cast<short>(Large) ^ static_cast<int>(Huge);
  reinterpret_cast<unsigned char *>(Out + threadIndex())[1] =
      static_cast<unsigned char>(Large);
}

// The guard's range shows that the amount is too large, though it is no
// constant.
__global__ void knownBits(int *Out, int Width) {
  Out[threadIndex()] =
      3 + static_cast<int>(threadIdx.x << (32 + (threadIdx.x / Width)));
}

// The guard's range shows that the divisor is zero. The quotient is masked off.
__global__ void division(int *Out, int Mask) {
  Out[threadIndex()] =
      8 + ((threadIndex() / static_cast<int>(threadIdx.x / 64)) & Mask);
}

// Both terms are known to be non-negative, so LLVM would assume the sum is too.
__global__ void overflow(int *Out, int Start) {
  const int Sum = Start + static_cast<int>(threadIdx.x);
  Out[threadIndex()] = Sum < 0 ? 1 : 2;
}

#ifndef __HIP__
// Each round reads what a neighbour wrote in the one before.
__global__ void cachedLoads(int *Out, int Rounds) {
  Out[threadIndex()] = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    __syncthreads();
    const int Next = __ldcg(Out + (threadIndex() ^ 1));
    __syncthreads();
    Out[threadIndex()] = Next + 1;
  }
}

__device__ __noinline__ int fetch(const int *From) { return __ldcg(From); }
// CUDA-DAG: loadsInCallee has no variant size1, because a function that it calls accesses memory
// CUDA-DAG: loadsInCallee has variant size1+inline,
__global__ void loadsInCallee(int *Out, int Rounds) {
  Out[threadIndex()] = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    __syncthreads();
    const int Next = fetch(Out + (threadIndex() ^ 1));
    __syncthreads();
    Out[threadIndex()] = Next + 1;
  }
}

// CUDA-DAG: splitScope has no variant size1+4x128, because it has inline assembly
__global__ void splitScope(int *Out, int Rounds) {
  int Sum = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    int Picked = 0;
    asm volatile("{ .reg .pred odd;");
    asm volatile("setp.ne.s32 odd, %0, 0;" ::"r"(Round % 2));
    asm volatile("selp.s32 %0, 10, 1, odd;" : "=r"(Picked));
    asm volatile("}");
    Sum += Picked;
  }
  Out[threadIndex()] = Sum;
}
#endif

// This wraps to a negative number, though LLVM notes that it never returns one.
__device__ __noinline__ int following(int Number) {
  return (Number & INT32_MAX) + 1;
}
__global__ void wrapsInCallee(int *Out, int Number, int Limit) {
  Out[threadIndex()] = following(Number - threadIndex()) < Limit ? 1 : 2;
}

// The back end multiplies in 64 bits here, so nothing wraps.
__global__ void wideProduct(long long *Out, int Factor) {
  Out[threadIndex()] = threadIndex() * Factor;
}

int main() {
  int *Out = buffer<int>(256);
  auto Result = [&](const char *Label, int Index = 0) {
    launched(Label);
    int Got = 0;
    cudaMemcpy(&Got, Out + Index, sizeof(int), cudaMemcpyDefault);
    return Got;
  };
  // CHECK: restricted in a callee: size1
  restrictedInCallee<<<4, 64>>>(Out);
  EXPECT(Result("restricted in a callee") == 64);
  // CHECK-NEXT: restricted argument: size1
  restrictedArgument<<<4, 64>>>(Out, 8);
  EXPECT(Result("restricted argument") == 8);
  // CHECK-NEXT: cast in a loop: size1
  castInLoop<<<4, 64>>>(Out, 5, 7);
  EXPECT(Result("cast in a loop") == 7 + 4 + 1);
  // CHECK-NEXT: cast of an index: size1 {{.*}}size1+4x128
  castOfIndex<<<2, dim3(32, 4)>>>(Out);
  EXPECT(Result("cast of an index", 3) == 9);
  // CHECK-NEXT: narrow casts: size1
  narrowCasts<<<4, 64>>>(Out, 70000, 1e30);
  launched("narrow casts");
  // CHECK-NEXT: known bits: size1
  knownBits<<<4, 64>>>(Out, 16);
  EXPECT(Result("known bits") == 3);
  // CHECK-NEXT: division: size1
  division<<<4, 64>>>(Out, 0);
  EXPECT(Result("division") == 8);
  // CHECK-NEXT: overflow: size1
  overflow<<<4, 64>>>(Out, INT32_MAX - 5);
  EXPECT(Result("overflow", 6) == 1);
  // CHECK-NEXT: wraps in a callee: size1
  wrapsInCallee<<<4, 64>>>(Out, INT32_MAX, 0);
  EXPECT(Result("wraps in a callee") == 1);
#ifndef __HIP__
  // CUDA-NEXT: wide product: size1
  wideProduct<<<2, 64>>>(reinterpret_cast<long long *>(Out), 1 << 27);
  launched("wide product");
  // CUDA-NEXT: cached loads: size1
  cachedLoads<<<4, 64>>>(Out, 4);
  EXPECT(Result("cached loads") == 4);
  // CUDA-NEXT: loads in a callee: {{.*}}size1+inline
  loadsInCallee<<<4, 64>>>(Out, 4);
  EXPECT(Result("loads in a callee") == 4);
  // CUDA-NEXT: split scope: size1
  splitScope<<<4, 64>>>(Out, 3);
  EXPECT(Result("split scope") == 1 + 10 + 1);
#endif
}
