// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

__constant__ int Scale = 1;
__device__ int Offsets[2] = {100, 200};
__device__ int *Second = &Offsets[1];

struct alignas(32) Padded {
  char Tag;
  double Half;
};

static __device__ __noinline__ int read(const int *Anywhere) {
  return *Anywhere;
}

// 2 * 3 * 2 blocks of 4 * 4 * 4 threads.
// CHECK-LABEL: mirror:
// CHECK: Function count: 768
extern "C" __global__ void mirror(char Tag, Padded Given, int *Out) {
  __shared__ int Fixed[64];
  extern __shared__ int Sized[];
  const int Thread =
      static_cast<int>(threadIdx.x + (4 * (threadIdx.y + (4 * threadIdx.z))));
  const unsigned Block =
      blockIdx.x + (gridDim.x * (blockIdx.y + (gridDim.y * blockIdx.z)));
  Fixed[Thread] = Thread * Scale;
  Sized[Thread + 16000] = static_cast<int>(Block);
  __syncthreads();
  const int Local = Given.Tag + Tag + static_cast<int>(Given.Half * 2);
  Out[(64 * Block) + Thread] = read(&Fixed[63 - Thread]) +
                               read(&Sized[16063 - Thread]) + read(Second) +
                               read(&Local);
  atomicAdd(&Offsets[0], __isShared(Fixed) && __isGlobal(Out));
}

int main() {
  const int Three = 3, SharedBytes = 16064 * sizeof(int);
  EXPECT(cudaMemcpyToSymbol(Scale, &Three, sizeof(Three)) == cudaSuccess);
  EXPECT(cudaFuncSetAttribute(mirror,
                              cudaFuncAttributeMaxDynamicSharedMemorySize,
                              SharedBytes) == cudaSuccess);
  int *Out = shared<int>(768);
  mirror<<<dim3(2, 3, 2), dim3(4, 4, 4), SharedBytes>>>(1, {2, 3.5}, Out);
  finish();
  for (int I = 0; I < 768; ++I)
    EXPECT(Out[I] == (3 * (63 - (I % 64))) + (I / 64) + 200 + 10);
  int Counted = 0;
  EXPECT(cudaMemcpyFromSymbol(&Counted, Offsets, sizeof(Counted)) ==
         cudaSuccess);
  EXPECT(Counted == 100 + 768);
}
