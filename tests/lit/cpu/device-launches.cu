// Kernels launch kernels, in the order that streams promise on a GPU.

// REQUIRES: nvcc
// RUN: %scratch && %use-device
// RUN: warpheat cover --device-only --lcov app.info --run ./app -- %nvcc -rdc=true -DHAS_GPU=%has-gpu %s -o app
// RUN: FileCheck %s < app.info

#include "Test.h"

// The linter reads this file as host code, where Clang has no device runtime.
#ifdef __NVCC__

__global__ void append(int *Number, char Digit) {
  *Number = (*Number * 10) + Digit;
}

__global__ void appendWithChild(int *Number) {
  *Number = (*Number * 10) + 1;
  append<<<1, 1>>>(Number, 2);
}

// Number[0] becomes 1234: a launch ends with its children, and the tail is
// last.
__global__ void inOrder(int *Number) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(Number, 4);
  cudaStream_t Stream = nullptr;
  cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking);
  cudaMemsetAsync(Number + 2, 1, sizeof(int), Stream);
  appendWithChild<<<1, 1, 0, Stream>>>(Number);
  append<<<1, 1, 0, Stream>>>(Number, 3);
  cudaMemcpyAsync(Number + 1, Number, sizeof(int), cudaMemcpyDeviceToDevice,
                  Stream);
  cudaStreamDestroy(Stream);
}

struct Level {
  char Depth;
  double Weight;
};

// Each thread starts a grid of 2 x 3 threads, so there are 1 + 6 + 36 threads.
__global__ void tree(char Unaligned, Level Here, double *Sum) {
  // CHECK: DA:[[@LINE+1]],43
  atomicAdd(Sum, Here.Weight + Unaligned);
  if (Here.Depth < 2)
    // CHECK: DA:[[@LINE+1]],7
    tree<<<dim3(1, 2), dim3(1, 1, 3)>>>(1, {char(Here.Depth + 1), 0.5}, Sum);
}

__global__ void refused(int *Errors) {
  if (threadIdx.x == 1)
    append<<<1, 2000>>>(Errors, 9);
  __syncthreads();
  Errors[threadIdx.x] = cudaGetLastError();
  Errors[2 + threadIdx.x] = cudaGetLastError();
}

int main() {
  int *Number = shared<int>(3);
  auto *Sum = shared<double>(1);
  int *Errors = shared<int>(4);
  inOrder<<<1, 1>>>(Number);
  tree<<<1, 1>>>(1, {0, 0.5}, Sum);
  refused<<<1, 2>>>(Errors);
  finish();
  EXPECT(Number[0] == 1234 && Number[1] == 123);
  // With CUDA 13.0, an H200 reports success for this fill but leaves zeros.
  EXPECT(Number[2] == 0x01010101 || HAS_GPU);
  EXPECT(*Sum == 43 * 1.5);
  // Only the thread that made the bad launch has an error, and only once.
  EXPECT(Errors[0] == 0 && Errors[1] == cudaErrorInvalidConfiguration);
  EXPECT(Errors[2] == 0 && Errors[3] == 0);
}

#endif
