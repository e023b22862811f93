// A capture is never disturbed, and each launch of a graph counts.

// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: for streams in '' %if cuda %{-DCUDA_API_PER_THREAD_DEFAULT_STREAM%} %else %{-fgpu-default-stream=per-thread%}; do \
// RUN:   warpheat %clang -O2 $streams -fprofile-instr-generate-gpu %s %cudart -o app || exit 1; \
// RUN:   for continuous in 0 1; do \
// RUN:     WARPHEAT_CONTINUOUS=$continuous ./app 2>&1 | count 0 && \
// RUN:     llvm-profdata show --counts --function=add %arch.default.profraw | FileCheck %s || exit 1; \
// RUN:   done; \
// RUN: done

#include "Test.h"

// 3 launches of a graph with 10 and 20 threads, and 7 beside the capture.
// CHECK: Function count: 97
__global__ void add(int *Sum) { atomicAdd(Sum, 1); }

int main() {
  int *Sums = shared<int>(2);
  cudaStream_t Forked = nullptr, Other = nullptr;
  cudaEvent_t Event = nullptr;
  cudaStreamCreateWithFlags(&Forked, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&Other, cudaStreamNonBlocking);
  cudaEventCreate(&Event);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  cudaStream_t Main = nullptr;
#else
  cudaStream_t Main = cudaStreamPerThread;
#endif

  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(Sums, 0, sizeof(int), Main);
  // Clang sends <<<>>> to the legacy stream, whatever the macro says.
  void *Arguments[] = {static_cast<void *>(&Sums)};
  cudaLaunchKernel(reinterpret_cast<const void *>(add), 1, 10, Arguments, 0,
                   Main);
  add<<<1, 7, 0, Other>>>(Sums + 1);
  cudaEventRecord(Event, Main);
  cudaStreamWaitEvent(Forked, Event, 0);
  add<<<1, 20, 0, Forked>>>(Sums);
  cudaEventRecord(Event, Forked);
  cudaStreamWaitEvent(Main, Event, 0);
  cudaGraph_t Graph = nullptr;
  EXPECT(cudaStreamEndCapture(cudaStreamPerThread, &Graph) == cudaSuccess);

  cudaGraphExec_t Ready = nullptr;
  cudaGraphInstantiate(&Ready, Graph, nullptr, nullptr, 0);
  for (int Round = 0; Round < 3; ++Round)
    cudaGraphLaunch(Ready, Other);
  finish();
  EXPECT(Sums[0] == 30 && Sums[1] == 7);
}
