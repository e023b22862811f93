// Part BENCH_PART of BENCH_PARTS of the program that bench/many-functions
// builds.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

constexpr int NumKernels = 10000;

using Kernel = void (*)(float *, int);
inline std::vector<Kernel> Kernels;

/// An ordinary kernel, with a bounds check, a loop and two branches.
template <int Id> __global__ void smooth(float *Data, int Count) {
  const int Index = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (Index >= Count)
    return;
  float Sum = Id;
  for (int Other = Index; Other < Count; Other += 32)
    if (Data[Other] > 0)
      Sum += Data[Other];
  if (Sum > Id + 1)
    Data[Count + Index] = Sum;
}

template <int... Index>
static bool addKernels(std::integer_sequence<int, Index...> /*All*/) {
  Kernels.insert(Kernels.end(),
                 {smooth<(Index * BENCH_PARTS) + BENCH_PART>...});
  return true;
}
static const bool KernelsAdded = addKernels(
    std::make_integer_sequence<
        int, (NumKernels + BENCH_PARTS - 1 - BENCH_PART) / BENCH_PARTS>());

#if BENCH_PART == 0
static std::chrono::steady_clock::time_point DrainStart;

int main() {
  constexpr int Count = 100;
  float *Data = nullptr;
  size_t FreeBefore = 0;
  size_t FreeAfter = 0;
  size_t Total = 0;
  cudaMalloc(&Data, sizeof(float) * 2 * Count);
  cudaMemGetInfo(&FreeBefore, &Total);

  // Exit handlers run in reverse, and the drain's is added by the first launch.
  std::atexit([] {
    const std::chrono::duration<double, std::milli> Time =
        std::chrono::steady_clock::now() - DrainStart;
    std::printf("drain %.1f ms\n", Time.count());
  });
  for (const Kernel Next : Kernels)
    Next<<<1, 128>>>(Data, Count);
  std::atexit([] { DrainStart = std::chrono::steady_clock::now(); });

  cudaDeviceSynchronize();
  cudaMemGetInfo(&FreeAfter, &Total);
  std::printf("  %zu kernels, code and data %.1f MiB, ", Kernels.size(),
              static_cast<double>(FreeBefore - FreeAfter) / (1 << 20));
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
#endif
