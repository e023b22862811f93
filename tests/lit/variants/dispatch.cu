// Every way to launch a kernel reaches its variants, which inherit attributes.
//
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s
// RUN: %scratch
// RUN: %check-variants %clang %s -DCUDA_API_PER_THREAD_DEFAULT_STREAM %cudart-static | FileCheck %s
//
// cudart looks up no driver function if its toolkit is newer than the driver.
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 warpheat --device gpu %clang -O3 %s -fprofile-use-gpu=app.heat -c -o all.o
// RUN: llvm-nm --undefined-only all.o | FileCheck %s --check-prefix=CALLS --implicit-check-not=EntryPoint
// CALLS: cudaGetFuncBySymbol

#include "Launches.h"

constexpr int SharedBytes = 64 << 10;

__global__ void reverse(int *Data) {
  extern __shared__ int Tile[];
  Tile[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Tile[63 - threadIdx.x] + 1;
}

int main(int NumWords, char ** /*Words*/) {
  int *Data = buffer<int>(64);
  reverse<<<1, 64, 256>>>(Data);
  // CHECK: chevrons: size1
  launched("chevrons");
  endTraining(NumWords);

  void *Arguments[] = {static_cast<void *>(&Data)};
  cudaLaunchKernel(reinterpret_cast<const void *>(reverse), 1, 64, Arguments,
                   256, nullptr);
  // CHECK-NEXT: cudaLaunchKernel: size1
  launched("cudaLaunchKernel");

  cudaLaunchAttribute Priority = {};
  Priority.id = cudaLaunchAttributePriority;
  const cudaLaunchConfig_t Config = {1, 64, 256, nullptr, &Priority, 1};
  cudaLaunchKernelEx(&Config, reverse, Data);
  // CHECK-NEXT: cudaLaunchKernelEx: size1
  launched("cudaLaunchKernelEx");

  // The program gets the generic kernel's error, and keeps it.
  reverse<<<1, 64, SharedBytes>>>(Data);
  const cudaError_t Refused = cudaPeekAtLastError();
  EXPECT(Refused == cudaErrorInvalidValue);
  // CHECK-NEXT: too much shared memory: generic
  std::puts("too much shared memory");
  reverse<<<1, 64, 256>>>(Data);
  EXPECT(cudaGetLastError() == Refused);
  // CHECK-NEXT: with an unread error: size1
  launched("with an unread error");

  cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       SharedBytes);
  reverse<<<1, 64, SharedBytes>>>(Data);
  // CHECK-NEXT: once allowed: size1
  launched("once allowed");
}
