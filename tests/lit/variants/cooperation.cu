// Threads that work together, or may, keep their blocks.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

// CHECK-DAG: barrier has no variant size1+1x256, because it has a barrier
__global__ void barrier(int *Data, int *Out) {
  const int I = threadIndex();
  Data[I] += I;
  __syncthreads();
  Out[I] = Data[I ^ 63];
}

// CHECK-DAG: staged has no variant size1+2x128, because it uses shared memory
__global__ void staged(int *Data) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = Data[threadIndex()];
  __syncthreads();
  Data[threadIndex()] += Tile[63 - threadIdx.x];
}

// CHECK-DAG: shuffle has variant size1+1x256
// CHECK-DAG: shuffle has no variant size1+2x128, because its lanes work together
__global__ void shuffle(int *Data) {
  Data[threadIndex()] += __shfl_xor_sync(~0U, Data[threadIndex()], 5);
}

// CHECK-DAG: partialWarp has no variant size1+1x256, because its lanes work together
__global__ void partialWarp(int *Data) {
  const unsigned Lanes = threadIdx.x < 32 ? ~0U : 0xffffU;
  Data[threadIndex()] = __popc(__ballot_sync(Lanes, Data[threadIndex()] & 1));
}

// CHECK-DAG: waits has no variant size1+2x128, because {{it has a fence|its threads may wait}}
__global__ void waits(volatile int *Flag, int *Data, int *Out) {
  if (threadIdx.x == 32) {
    *Data += 7;
    __threadfence();
    *Flag = 1000;
  } else if (threadIdx.x == 0) {
    while (*Flag != 1000) {
    }
    __threadfence();
    *Out = *Data;
  }
}

// CHECK-DAG: counts has variant size1+4x128
__global__ void counts(const int *In, int *Bins) {
  atomicAdd(&Bins[In[threadIndex()] & 7], 1);
}

// CHECK-DAG: retries has no variant size1+4x128, because its threads may wait
__global__ void retries(int *Sum) {
  for (int Seen = 0, Old = -1; Seen != Old;) {
    Old = Seen;
    Seen = atomicCAS(Sum, Old, Old + 1);
  }
}

// A race, which works because a warp runs together.
// CHECK-DAG: implicit has variant size1+1x256
// CHECK-DAG: implicit has no variant size1+4x128-adjacent, because a thread may read what another writes
__global__ void implicit(int *Key, int *Out) {
  Key[threadIdx.x] = static_cast<int>(threadIdx.x) * 3;
  if (threadIdx.x == 0)
    for (int I = 0; I < 32; ++I)
      *Out += Key[I];
}

// CHECK-DAG: twoNames has no variant size1+2x128, because a thread may read
__global__ void twoNames(int *Key, const int *Same, int *Out) {
  Key[threadIdx.x] = static_cast<int>(threadIdx.x) * 5;
  if (threadIdx.x == 0)
    *Out = Same[25];
}

// CHECK-DAG: broadcast has no variant size1+2x128, because a thread may read
__global__ void broadcast(int *Box, int *Out) {
  if (threadIdx.x == 31)
    Box[blockIdx.x] = 1234;
  Out[threadIndex()] = Box[blockIdx.x] > 0 ? 1 : 2;
}

__device__ __noinline__ void fold(int *Data, unsigned Lane) {
  if (Lane < 16)
    Data[Lane] += Data[Lane + 16];
}
// CHECK-DAG: inCallee has no variant size1+2x128, because a thread may read
__global__ void inCallee(int *Data) { fold(Data, threadIdx.x); }

// CHECK-DAG: tensor has no variant any-size+2x128, because its lanes work together
__global__ void tensor([[maybe_unused]] const float *In, float *Out,
                       int Count) {
  if (Count == 0)
    return;
  float Fragment[8] = {};
#ifdef __CUDA_ARCH__
  __hmma_m16n16k16_ld_c_f32(Fragment, In, 16, 0);
#elif defined(__GFX9__)
  using Four = float __attribute__((ext_vector_type(4)));
  Fragment[0] =
      __builtin_amdgcn_mfma_f32_16x16x4f32(*In, 1, Four(), 0, 0, 0)[0];
#endif
  Out[threadIndex()] = Fragment[0];
}

// CHECK-DAG: members has variant size1+4x128,
__global__ void members(int3 *Points) {
  int3 &Point = Points[threadIndex()];
  Point.x = Point.y + Point.z;
}

int main() {
  int *A = buffer<int>(192);
  int *B = buffer<int>(192);
  barrier<<<3, 64>>>(A, B);
  // CHECK: barrier: size1
  launched("barrier");
  staged<<<3, 64>>>(A);
  // CHECK-NEXT: staged: size1
  launched("staged");
  shuffle<<<3, 64>>>(A);
  // CHECK-NEXT: shuffle: size1 {{.*}}size1+1x256
  launched("shuffle");
  partialWarp<<<3, 48>>>(B);
  launched("partial warp");
  waits<<<1, 64>>>(buffer<int>(1), A, B);
  // CHECK: waits: size1
  launched("waits");
  counts<<<3, 64>>>(A, B);
  launched("counts");
  retries<<<1, 64>>>(B);
  launched("retries");
  implicit<<<1, 64>>>(A, B);
  launched("implicit");
  twoNames<<<1, 32>>>(A, A, B);
  launched("two names");
  broadcast<<<2, 32>>>(buffer<int>(2), B);
  launched("broadcast");
  inCallee<<<1, 32>>>(A);
  launched("in a callee");
  tensor<<<2, 32>>>(buffer<float>(256), buffer<float>(64), 0);
  launched("tensor");
  members<<<1, 64>>>(reinterpret_cast<int3 *>(A));
  launched("members");
}
