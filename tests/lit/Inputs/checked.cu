// Kernels whose results can be compared in different ways. The arguments name
// those to launch. Each run adds a line with its results to log.txt.

#include "Test.h"

#include <algorithm>
#include <cstring>

constexpr int N = 256;

static __device__ int me() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

extern "C" __global__ void squares(int *Out, int Count) {
  if (me() < Count)
    Out[me()] += me() * me();
}

/// The sum's rounding depends on the order in which the threads add to it.
extern "C" __global__ void sums(float *Total, int Count) {
  if (me() < Count)
    atomicAdd(Total, 1.0F / static_cast<float>(1 + (me() * 97 % N)));
}

/// Added as integers, the bit patterns of these 256 terms wrap to zero.
extern "C" __global__ void halves(float *Total, int Count) {
  if (me() < Count)
    atomicAdd(Total, 0.5F);
}

extern "C" __global__ void queues(int *Size, int *Queue, int Count) {
  if (me() < Count && me() % 3 == 0)
    Queue[atomicAdd(Size, 1)] = me();
}

/// No two runs write the same time.
extern "C" __global__ void clocks(long long *Times, int *Out, int Count) {
  if (me() >= Count)
    return;
  Times[me()] = clock64();
  Out[me()] = me();
}

template <typename T> static T *onDevice(int Count) {
  T *Memory = nullptr;
  cudaMalloc(&Memory, Count * sizeof(T));
  cudaMemset(Memory, 0, Count * sizeof(T));
  return Memory;
}

template <typename T> static long long totalOf(const T *Memory, int Count) {
  T Copy[N];
  cudaMemcpy(Copy, Memory, Count * sizeof(T), cudaMemcpyDeviceToHost);
  T Total = 0;
  for (int I = 0; I < Count; ++I)
    Total += Copy[I];
  return static_cast<long long>(Total);
}

static long long launch(const char *Name) {
  std::fprintf(stderr, "launching %s\n", Name);
  int *Out = onDevice<int>(N);
  const bool Halves = std::strcmp(Name, "halves") == 0;
  if (Halves || std::strcmp(Name, "sums") == 0) {
    auto *Total = onDevice<float>(1);
    (Halves ? halves : sums)<<<4, 64>>>(Total, N);
    return totalOf(Total, 1);
  }
  if (std::strcmp(Name, "squares") == 0)
    squares<<<4, 64>>>(Out, N);
  else if (std::strcmp(Name, "queues") == 0)
    queues<<<4, 64>>>(onDevice<int>(1), Out, N);
  else
    clocks<<<4, 64>>>(onDevice<long long>(N), Out, N);
  return totalOf(Out, N);
}

int main(int NumWords, char **Words) {
  FILE *Log = std::fopen("log.txt", "a");
  for (int I = 1; I < NumWords; ++I)
    std::fprintf(Log, "%s=%lld ", Words[I], launch(Words[I]));
  std::fputs("\n", Log);
  return std::fclose(Log);
}
