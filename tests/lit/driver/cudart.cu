// A program that was built with NVIDIA's cudart, in any of its forms, gets
// variants in launches and in graphs. Each of the 2^20 elements gains 2, and
// then twice 5 more.
//
// REQUIRES: gpu && nvcc
// RUN: %scratch && export WARPHEAT_CACHE=$PWD/cache
// RUN: %nvcc %s -o app
// RUN: %nvcc -cudart shared -default-stream per-thread -Xlinker -rpath=%cuda-bin/../lib64 %s -o shared
// RUN: %nvcc-any-arch -gencode arch=compute_%arch-number,code=%arch %s -o bare
// RUN: warpheat optimize --run ./app -o app.heat
// RUN: export WARPHEAT_DEBUG_BUILD_ALL=1 WARPHEAT_DEBUG_CANDIDATE=1 WARPHEAT_LOG=launches
// RUN: for app in app shared; do warpheat run app.heat -- ./$app 2>&1 | FileCheck %s || exit; done
// RUN: warpheat optimize --run ./bare -o bare.heat 2>&1 \
// RUN:   | grep 'cannot tune 2 kernels (100% of kernel time), in bare: .*code=compute_'

#include <cstdio>

constexpr int Count = 1 << 20;
__constant__ int Step;

static __global__ void addStep(int *Data) {
  Data[(blockIdx.x * blockDim.x) + threadIdx.x] += Step;
}

static __global__ void add(int *Data, int Amount) {
  Data[(blockIdx.x * blockDim.x) + threadIdx.x] += Amount;
}

int main() {
  int *Data = nullptr;
  const int Two = 2;
  cudaMalloc(&Data, Count * sizeof(int));
  cudaMemset(Data, 0, Count * sizeof(int));
  cudaMemcpyToSymbol(Step, &Two, sizeof(Two));
  // CHECK: launch addStep -> variant
  addStep<<<Count / 128, 128>>>(Data);
  cudaDeviceSynchronize();

  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Executable = nullptr;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  add<<<Count / 128, 128, 0, Stream>>>(Data, 5);
  cudaStreamEndCapture(Stream, &Graph);
  // CHECK: launch add -> variant
  cudaGraphInstantiateWithFlags(&Executable, Graph, 0);
  cudaGraphLaunch(Executable, Stream);
  cudaGraphLaunch(Executable, Stream);
  cudaStreamSynchronize(Stream);

  int Last = 0;
  cudaMemcpy(&Last, Data + Count - 1, sizeof(int), cudaMemcpyDeviceToHost);
  // CHECK: last=12 error=0
  std::printf("last=%d error=%d\n", Last, cudaGetLastError());
}
