// A rehearsal changes nothing that the program computes, writes or prints. Each
// run adds to two files, which must come out as if all runs had been plain.
//
// REQUIRES: cuda
// DEFINE: %{compile} = %clang -O2 %s %cudart -lpthread -o app
// DEFINE: %{verdicts} = sed -n '/^[a-zA-Z]*:$/{N;s/\n//p}' | sort
// RUN: %scratch
// RUN: %optimize-run './app alone >> printed' -- %{compile}
// RUN: warpheat show app.heat | %{verdicts} | FileCheck %s
// RUN: sort -u results | diff - <(echo 'all is well')
// RUN: test $(grep -c '^thread 5 was here$' printed) = $(wc -l < results)
//
// CHECK: allocates: {{.*}} not compared, because it uses the device heap
// CHECK: everywhere: {{kept|lost}}
// CHECK: inHeap: {{.*}} not compared, because it may write to memory that cannot be saved
// CHECK: mayPrint: {{kept|lost}}
// CHECK: prints: {{.*}} not compared, because it prints
// CHECK: waits: {{.*}} not compared, because it may wait for the host or for another kernel
//
// Here another thread keeps counting in the same piece of pinned memory.
// RUN: rm results && HAS_THREADS=1 %optimize-run './app threaded' -o threads.heat -- %{compile}
// RUN: warpheat show threads.heat | %{verdicts} | FileCheck %s --check-prefix=THREADS
// RUN: sort -u results | diff - <(echo 'all is well')
// THREADS: everywhere: {{.*}} not compared, because it may write to memory that another thread

#include "Test.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

constexpr int Threads = 256;

__device__ int Variable;
__constant__ int Step = 1;

/// Keeps the kernels' times alike, so that each is hot enough for candidates.
static __device__ int me() {
  const long long Start = clock64();
  while (clock64() - Start < 200000) {
  }
  return (blockIdx.x * blockDim.x) + threadIdx.x;
}

extern "C" __global__ void everywhere(int *Plain, int *Pooled, int *Managed,
                                      int *Pinned, int *Registered) {
  const int I = me();
  Plain[I] += Step;
  Pooled[I] += Step;
  Managed[I] += Step;
  Pinned[I] += Step;
  Registered[I] += Step;
  atomicAdd(&Variable, Step);
}

extern "C" __global__ void allocates(int **Cells) {
  const int I = me();
  Cells[I] = static_cast<int *>(malloc(sizeof(int)));
  *Cells[I] = 0;
}

extern "C" __global__ void inHeap(int **Cells, int *Copies) {
  const int I = me();
  Copies[I] = ++*Cells[I];
}

extern "C" __global__ void prints(int Which) {
  if (me() == Which)
    printf("thread %d was here\n", Which);
}

extern "C" __global__ void mayPrint(int *Out, int Limit) {
  const int I = me();
  if (++Out[I] > Limit)
    printf("thread %d went too far\n", I);
}

extern "C" __global__ void waits(const volatile int *Flag, int *Out) {
  const int I = me();
  while (*Flag == 0) {
  }
  ++Out[I];
}

#define LAUNCH(Kernel, ...)                                                    \
  std::fputs("launching " #Kernel "\n", stderr);                               \
  Kernel<<<4, 64>>>(__VA_ARGS__)

static int *zeroed(int *Memory) {
  EXPECT(cudaMemset(Memory, 0, Threads * sizeof(int)) == cudaSuccess);
  finish();
  return Memory;
}

static int *onDevice() {
  int *Memory = nullptr;
  cudaMalloc(&Memory, Threads * sizeof(int));
  return zeroed(Memory);
}

static bool areAll(const int *Memory, int Value) {
  int Copy[Threads];
  cudaMemcpy(Copy, Memory, sizeof(Copy), cudaMemcpyDefault);
  return std::count(Copy, Copy + Threads, Value) == Threads;
}

/// \p Pinned has room for one more number than there are threads.
static bool writeEverywhere(int *Pinned) {
  alignas(4096) static int Registered[1024];
  int *Pooled = nullptr;
  cudaFree(onDevice());
  cudaMallocAsync(&Pooled, Threads * sizeof(int), nullptr);
  EXPECT(cudaHostRegister(Registered, sizeof(Registered), 0) == cudaSuccess);
  int *Buffers[] = {onDevice(), zeroed(Pooled), shared<int>(Threads), Pinned,
                    Registered};
  for (int Round = 0; Round < 3; ++Round) {
    LAUNCH(everywhere, Buffers[0], Buffers[1], Buffers[2], Buffers[3],
           Buffers[4]);
  }
  finish();
  int Copy = 0;
  cudaMemcpyFromSymbol(&Copy, Variable, sizeof(int));
  bool IsRight = Copy == 3 * Threads;
  for (const int *Each : Buffers)
    IsRight &= areAll(Each, 3);
  return IsRight;
}

static bool runAlone(int *Pinned) {
  int **Cells = shared<int *>(Threads);
  int *Out = onDevice();
  LAUNCH(allocates, Cells);
  LAUNCH(inHeap, Cells, Out);
  LAUNCH(prints, 5);
  LAUNCH(mayPrint, Out, 2);
  finish();
  volatile int *Flag = Pinned + Threads;
  // The CPU device runs a kernel before its launch returns.
  *Flag = std::getenv("CPU_TIMER") != nullptr;
  LAUNCH(waits, Flag, Out);
  *Flag = 1;
  finish();
  return areAll(Out, 3) && writeEverywhere(Pinned);
}

static bool runThreaded(int *Pinned) {
  std::atomic<bool> IsDone(false);
  int Counted = 0;
  volatile int *Count = Pinned + Threads;
  std::thread Counter([&] {
    for (; !IsDone; ++Counted, std::this_thread::yield())
      *Count = *Count + 1;
  });
  const bool IsRight = writeEverywhere(Pinned);
  IsDone = true;
  Counter.join();
  return IsRight && *Count == Counted;
}

int main(int /*Count*/, char **Words) {
  int *Pinned = nullptr;
  cudaMallocHost(&Pinned, (Threads + 1) * sizeof(int));
  std::memset(Pinned, 0, (Threads + 1) * sizeof(int));
  const bool IsRight =
      (std::strcmp(Words[1], "alone") == 0 ? runAlone : runThreaded)(Pinned);
  FILE *Results = std::fopen("results", "a");
  std::fputs(IsRight ? "all is well\n" : "wrong\n", Results);
  return std::fclose(Results);
}
