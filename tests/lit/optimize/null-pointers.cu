// Two pointers are null in training. The kernel tests one of them, and uses the
// other only if a flag is set. So the second may be uninitialized in a later
// run, and the backup must not need it to be null.
//
// REQUIRES: nvcc
// RUN: %scratch && %tune-on-cpu ./app -- %nvcc %s -o app
// RUN: WARPHEAT_LOG=launches ./app all 2>&1 | FileCheck %s
// RUN: %tune-on-cpu ./app -- %clang -O2 %s %cudart -o app
// RUN: WARPHEAT_LOG=launches ./app all 2>&1 | FileCheck %s

#include <cstdio>
#include <numeric>

constexpr int NumThreads = 256;

extern "C" __global__ void add(const int *In, const int *Tested,
                               const int *Flagged, int Flag, int *Out) {
  const unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  int Sum = In[I];
  if (Tested)
    Sum += Tested[I];
  if (Flag != 0)
    Sum += 2 * Flagged[I];
  Out[I] = Sum;
}

static int *makeBuffer() {
  int *Buffer = nullptr;
  // The padding keeps buffers from lying side by side.
  cudaMallocManaged(&Buffer, (NumThreads + 1) * sizeof(int));
  std::iota(Buffer, Buffer + NumThreads, 0);
  return Buffer;
}

static void launch(const int *Tested, const int *Flagged, int Flag) {
  const int *In = makeBuffer();
  int *Out = makeBuffer();
  add<<<4, 64>>>(In, Tested, Flagged, Flag, Out);
  cudaDeviceSynchronize();
  fprintf(stderr, "sum=%d\n", std::accumulate(Out, Out + NumThreads, 0));
}

int main(int Argc, char ** /*Argv*/) {
  fputs("launching add\n", stderr);
  // CHECK: launch add -> variant any-size{{$}}
  // CHECK-NEXT: sum=32640
  launch(nullptr, nullptr, 0);
  if (Argc == 1)
    return 0;

  // CHECK: launch add -> variant any-size+may-overlap
  // CHECK-NEXT: sum=32640
  const int OnHost = 0;
  launch(nullptr, &OnHost, 0);

  // CHECK: launch add -> variant any-size+may-overlap
  // CHECK-NEXT: sum=97920
  launch(nullptr, makeBuffer(), 1);

  // CHECK: launch add -> generic
  // CHECK-NEXT: sum=65280
  launch(makeBuffer(), nullptr, 0);
}
