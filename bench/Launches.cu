// Measures the host's time per launch and its peak memory, for bench/launches.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void add(int Count, int Step, const float *A, const float *B,
                    float *Sum) {
  const int I = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (I < Count)
    Sum[I] = A[I] + B[I] + static_cast<float>(Step);
}

int main(int /*Count*/, char **Words) {
  // A batch is so small that no launch waits for room in the queue.
  constexpr int Batch = 100;
  const long Launches = std::strtol(Words[1], nullptr, 10);
  float *Buffers[3] = {};
  for (float *&Buffer : Buffers)
    cudaMalloc(&Buffer, sizeof(float));

  std::chrono::duration<double, std::nano> Best = std::chrono::hours(1);
  for (int Step = 0; Step < Launches;) {
    const auto Start = std::chrono::steady_clock::now();
    for (const int End = Step + Batch; Step < End; ++Step)
      add<<<1, 1>>>(1, Step, Buffers[0], Buffers[1], Buffers[2]);
    Best = std::min<decltype(Best)>(Best,
                                    std::chrono::steady_clock::now() - Start);
    cudaDeviceSynchronize();
  }
  rusage Used = {};
  getrusage(RUSAGE_SELF, &Used);
  std::printf("%8ld launches, %5.0f ns each, peak memory %ld KiB\n", Launches,
              Best.count() / Batch, Used.ru_maxrss);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
