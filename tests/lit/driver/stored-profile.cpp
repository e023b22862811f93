// A profile from before `warpheat run` existed has no fingerprints of PTX, and
// applies by its kernels' names. Each of the 2^20 gradients is 3 - 1.
//
// REQUIRES: nvcc && cpu-driver && no-gpu
// RUN: %scratch && %use-driver && export WARPHEAT_CACHE=$PWD/cache
// RUN: cp -r %inputs/formats/1/adam.heat . && %driver-program %s -o app
// RUN: %nvcc -ptx %workloads/adam.cu -o adam.ptx
// RUN: WARPHEAT_LOG=launches warpheat run adam.heat -- ./app 2>&1 | FileCheck %s
//
// CHECK: launch lossGradient -> variant any-size+8x128
// CHECK-NEXT: twos=1048576

#include <algorithm>
#include <cstdio>
#include <cuda.h>
#include <vector>

static int Count = 1 << 20;

static CUdeviceptr filledWith(float Value) {
  const std::vector<float> Values(Count, Value);
  CUdeviceptr Buffer = 0;
  cuMemAlloc(&Buffer, Count * sizeof(float));
  cuMemcpyHtoD(Buffer, Values.data(), Count * sizeof(float));
  return Buffer;
}

int main() {
  CUcontext Context = nullptr;
  CUmodule Module = nullptr;
  CUfunction Kernel = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&Context, 0);
  cuCtxSetCurrent(Context);
  cuModuleLoad(&Module, "adam.ptx");
  cuModuleGetFunction(&Kernel, Module, "_Z12lossGradientPKfS0_Pfi");

  CUdeviceptr Weights = filledWith(3);
  CUdeviceptr Targets = filledWith(1);
  CUdeviceptr Gradients = filledWith(0);
  void *Arguments[] = {&Weights, &Targets, &Gradients, &Count};
  cuLaunchKernel(Kernel, Count / 256, 1, 1, 256, 1, 1, 0, nullptr, Arguments,
                 nullptr);
  std::vector<float> Results(Count);
  cuMemcpyDtoH(Results.data(), Gradients, Count * sizeof(float));
  std::printf("twos=%td\n", std::ranges::count(Results, 2.0F));
}
