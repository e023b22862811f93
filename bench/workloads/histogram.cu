// A histogram of bell-shaped sensor readings, accumulated over several rounds
// with shared-memory atomics. SIZE is the number of readings.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int MaxBlocks = 132 * 8; // All resident at once on an H100.
constexpr int Bins = 256;
constexpr int Rounds = 80;

/// Readings outside the bins' range count towards the first or the last bin.
__global__ void histogram(const uint16_t *Readings, int Count, int Low,
                          int BinWidth, unsigned long long *Totals) {
  __shared__ unsigned Local[Bins];
  for (int Bin = threadIdx.x; Bin < Bins; Bin += blockDim.x)
    Local[Bin] = 0;
  __syncthreads();

  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count;
       I += gridDim.x * blockDim.x) {
    int Bin = (Readings[I] - Low) / BinWidth;
    if (Bin < 0)
      Bin = 0;
    else if (Bin >= Bins)
      Bin = Bins - 1;
    atomicAdd(&Local[Bin], 1u);
  }
  __syncthreads();

  for (int Bin = threadIdx.x; Bin < Bins; Bin += blockDim.x)
    if (Local[Bin] != 0)
      atomicAdd(&Totals[Bin], static_cast<unsigned long long>(Local[Bin]));
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 24, 1 << 29);
  const int Low = 250, BinWidth = 10, MaxReading = 3 * 1023;
  Random Rng(10);
  std::vector<uint16_t> Readings(Count);
  for (uint16_t &Reading : Readings) {
    uint32_t Bits = Rng.next();
    Reading = (Bits & 1023) + (Bits >> 10 & 1023) + (Bits >> 20 & 1023);
  }

  DeviceBuffer<uint16_t> DevReadings(Readings);
  DeviceBuffer<unsigned long long> Totals(Bins);
  int Blocks = std::min(divideUp(Count, BlockSize), MaxBlocks);
  for (int Round = 0; Round < Rounds; ++Round) {
    histogram<<<Blocks, BlockSize>>>(DevReadings.data(), Count, Low, BinWidth,
                                     Totals.data());
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<long long> Occurrences(MaxReading + 1);
  for (uint16_t Reading : Readings)
    ++Occurrences[Reading];
  std::vector<unsigned long long> Got = Totals.download();
  Verdict Check;
  for (int Bin = 0, Reading = 0; Bin < Bins; ++Bin) {
    int End = Bin == Bins - 1 ? MaxReading + 1 : Low + (Bin + 1) * BinWidth;
    long long Want = 0;
    for (; Reading < End; ++Reading)
      Want += Occurrences[Reading];
    Check.expectEqual("Totals", Bin, Got[Bin], Rounds * Want);
  }
  return Check.finish();
}
