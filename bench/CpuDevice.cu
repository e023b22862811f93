// The measurements of bench/cpu-device.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int Tile = 16;

__global__ void add(const float *A, const float *B, float *Sum, int Count) {
  const int I = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (I < Count)
    Sum[I] = A[I] + B[I];
}

__global__ void multiply(const float *A, const float *B, float *Product,
                         int Size) {
  __shared__ float Left[Tile][Tile], Right[Tile][Tile];
  const unsigned X = threadIdx.x, Y = threadIdx.y;
  const unsigned Row = (blockIdx.y * Tile) + Y,
                 Column = (blockIdx.x * Tile) + X;
  float Sum = 0;
  for (int Start = 0; Start < Size; Start += Tile) {
    Left[Y][X] = A[(Row * Size) + Start + X];
    Right[Y][X] = B[((Start + Y) * Size) + Column];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += Left[Y][K] * Right[K][X];
    __syncthreads();
  }
  Product[(Row * Size) + Column] = Sum;
}

[[gnu::noinline]] static void multiplyOnHost(const float *A, const float *B,
                                             float *Product, int Size) {
  for (int Row = 0; Row < Size; ++Row)
    for (int Column = 0; Column < Size; ++Column) {
      float Sum = 0;
      for (int K = 0; K < Size; ++K)
        Sum += A[(Row * Size) + K] * B[(K * Size) + Column];
      Product[(Row * Size) + Column] = Sum;
    }
}

static void require(bool Holds) {
  if (!Holds) {
    std::puts("FAIL");
    std::exit(1);
  }
}

static float *numbers(int Count) {
  float *Data = nullptr;
  require(cudaMallocManaged(&Data, Count * sizeof(float)) == cudaSuccess);
  for (int I = 0; I < Count; ++I)
    Data[I] = static_cast<float>(I % 7);
  return Data;
}

/// Returns the median time of five runs, after one that compiles the kernel.
template <typename Work> static double seconds(Work Run) {
  double Times[6];
  for (double &Time : Times) {
    const auto Start = std::chrono::steady_clock::now();
    Run();
    require(cudaDeviceSynchronize() == cudaSuccess);
    Time =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - Start)
            .count();
  }
  std::sort(Times + 1, Times + 6);
  return Times[3];
}

static void measureMemory() {
  for (const int Blocks : {1 << 8, 1 << 14, 1 << 20}) {
    add<<<Blocks, 256>>>(nullptr, nullptr, nullptr, 0);
    require(cudaDeviceSynchronize() == cudaSuccess);
    rusage Used = {};
    getrusage(RUSAGE_SELF, &Used);
    std::printf("peak memory after a grid of %d blocks: %ld KiB\n", Blocks,
                Used.ru_maxrss);
  }
}

static void measureAdd() {
  constexpr int Count = 10'000'000;
  float *A = numbers(Count), *B = numbers(Count), *Sum = numbers(Count);
  const double Time =
      seconds([&] { add<<<(Count / 256) + 1, 256>>>(A, B, Sum, Count); });
  require(Sum[Count - 1] == 2 * A[Count - 1]);
  std::printf("vector add: %.1f million threads a second\n",
              Count / Time / 1e6);
}

/// A size that is a power of two would slow the host with cache conflicts.
static void measureProduct() {
  constexpr int Size = 25 * Tile, Count = Size * Size;
  float *A = numbers(Count), *B = numbers(Count);
  float *Tiled = numbers(Count), *Plain = numbers(Count);
  const double Device = seconds([&] {
    multiply<<<dim3(Size / Tile, Size / Tile), dim3(Tile, Tile)>>>(A, B, Tiled,
                                                                   Size);
  });
  const double Host = seconds([&] { multiplyOnHost(A, B, Plain, Size); });
  require(std::equal(Tiled, Tiled + Count, Plain));
  std::printf("tiled matrix product: %.0f ms, %.1fx the plain loop's %.0f ms\n",
              Device * 1e3, Device / Host, Host * 1e3);
}

int main() {
  measureMemory();
  measureAdd();
  measureProduct();
}
