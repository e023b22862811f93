// REQUIRES: cuda || wave64
// RUN: %scratch && warpheat --device cpu %clang -O2 -fprofile-instr-generate-gpu %s %cudart -o app
// RUN: WARPHEAT_CPU_DEVICES=3 ./app | grep -x '3 devices: no error'
// RUN: llvm-profdata show --counts --function=count %arch.default.profraw | FileCheck %s
// RUN: WARPHEAT_CPU_DEVICES=0 ./app | grep -x '0 devices: no CUDA-capable device is detected'
// RUN: WARPHEAT_CPU_DEVICES=two not ./app 2>&1 | grep "WARPHEAT_CPU_DEVICES is 'two'; give a number"

#include "Test.h"

__device__ int Threads;

// 10 + 20 + 30.
// CHECK: Function count: 60
extern "C" __global__ void count() { atomicAdd(&Threads, 1); }

int main() {
  int Devices = -1;
  const cudaError_t Error = cudaGetDeviceCount(&Devices);
  std::printf("%d devices: %s\n", Devices, cudaGetErrorString(Error));
  for (int Device = 0; Device < Devices; ++Device) {
    EXPECT(cudaSetDevice(Device) == cudaSuccess);
    count<<<Device + 1, 10>>>();
    int Count = 0;
    EXPECT(cudaMemcpyFromSymbol(&Count, Threads, sizeof(Count)) == cudaSuccess);
    EXPECT(Count == 10 * (Device + 1));
    if (Device == 1)
      EXPECT(cudaDeviceReset() == cudaSuccess);
  }
}
