// Where threads work together, one block may do the work of several.
//
// REQUIRES: cuda || hip
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s --check-prefixes=CHECK,%api
//
// With a device link, what looks like dynamic shared memory may be static.
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 warpheat %clang -O2 -fgpu-rdc -fprofile-use-gpu=app.heat -c %s \
// RUN:   -Rpass-missed=warpheat 2>&1 | grep 'scan has no variant size1+4-blocks, because another file'

#include "Launches.h"

// CHECK-DAG: stencil has variant size1+4-blocks,
// CHECK-DAG: stencil has variant any-size+4-blocks,
__global__ void stencil(const int *In, int *Out, int Count) {
  __shared__ int Tile[52];
  const int I = threadIndex();
  Tile[threadIdx.x + 1] = I < Count ? In[I] : 0;
  if (threadIdx.x == 0)
    Tile[0] = I > 0 && I <= Count ? In[I - 1] : 0;
  __syncthreads();
  if (I < Count)
    Out[I] += (Tile[threadIdx.x] * 3) + Tile[threadIdx.x + 1] +
              static_cast<int>(gridDim.x + blockIdx.y);
}

// HIP-DAG: scan has no variant size1+4-blocks, because this GPU cannot read the size
// CUDA-DAG: scan has variant size1+4-blocks,
__global__ void scan(int *Data, int *Total) {
  extern __shared__ int Sums[];
  Sums[threadIdx.x] = Data[threadIndex()] & 15;
  for (unsigned Step = 1; Step < blockDim.x; Step *= 2) {
    __syncthreads();
    const int Before = threadIdx.x >= Step ? Sums[threadIdx.x - Step] : 0;
    __syncthreads();
    Sums[threadIdx.x] += Before;
  }
  Data[threadIndex()] = Sums[threadIdx.x];
  atomicAdd(Total, Sums[threadIdx.x]);
}

// CHECK-DAG: shuffle has variant size1+4-blocks,
__global__ void shuffle(int *Data) {
  int Value = Data[threadIndex()];
  while (Value > 20)
    Value /= 3;
  Data[threadIndex()] += __shfl_xor_sync(~0U, Value, 5);
}

// CHECK-DAG: leaves has no variant size1+4-blocks, because blocks may differ in which barriers
__global__ void leaves(int *Data) {
  if (Data[blockIdx.x * blockDim.x] % 2 == 0)
    return;
  __syncthreads();
  Data[threadIndex()] += 1;
}

// CUDA-DAG: votes has no variant size1+4-blocks, because it has a barrier that counts threads
__global__ void votes(int *Data) {
  Data[threadIndex()] += __syncthreads_count(Data[threadIndex()] & 1);
}

// CHECK-DAG: large has variant size1+2-blocks,
// CHECK-DAG: large has no variant size1+4-blocks, because that many blocks' shared memory does not fit
__global__ void large(int *Data) {
  __shared__ int Tile[4000];
  Tile[threadIdx.x * 50] = Data[threadIndex()];
  __syncthreads();
  Data[threadIndex()] = Tile[(63 - threadIdx.x) * 50];
}

int main(int NumWords, char ** /*Words*/) {
  int *A = buffer<int>(1024);
  int *B = buffer<int>(1024);
  // Two full blocks and three that are left over, of which one is partly used.
  stencil<<<11, 50>>>(A, B, 520);
  // CHECK: stencil: {{.*}} size1+4-blocks
  launched("stencil");
  scan<<<9, 40, 40 * sizeof(int)>>>(A, B);
  // CUDA-NEXT: scan: {{.*}} size1+4-blocks
  // HIP-NEXT: scan:
  launched("scan");
  shuffle<<<8, 64>>>(B);
  // CHECK-NEXT: shuffle: {{.*}} size1+4-blocks
  launched("shuffle");
  leaves<<<8, 64>>>(B);
  launched("leaves");
  votes<<<8, 64>>>(B);
  launched("votes");
  large<<<5, 64>>>(A);
  launched("large");
  endTraining(NumWords);

  for (const int Width : {1, 3, 4, 19}) {
    stencil<<<Width, 50>>>(A, B, (Width * 50) - 7);
    // CHECK-COUNT-4: other width: {{.*}} any-size+4-blocks
    launched("other width");
  }
  // Four times this much shared memory cannot be launched.
  scan<<<9, 40, 40000>>>(A, B);
  // CHECK-NEXT: much shared memory:
  // CHECK-NOT: 4-blocks
  launched("much shared memory");
}
