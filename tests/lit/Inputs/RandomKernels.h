// The host's side of the programs that random-kernels prints.
//
//   ./app train     launches each kernel once, in its usual way
//   ./app [ROUNDS]  makes every launch, with other data in each round
//
// Each launch starts from fresh data, and prints a hash of what it leaves. The
// GPU works that out, so that the host waits only once.

#ifndef WARPHEAT_TESTS_RANDOMKERNELS_H
#define WARPHEAT_TESTS_RANDOMKERNELS_H

#include "Test.h"

#include <cmath>
#include <cstring>
#include <vector>

constexpr unsigned Elements = 2560;
constexpr unsigned NumBins = 16;

struct Buffers {
  float *X, *Y;
  unsigned *U, *Bins, *Table;
  /// Near points to 0, and Far to the distance X - Y.
  long long *Near, *Far;
};

struct Launch {
  const char *Label;
  bool IsUsual;
  void (*Start)(const Buffers &, int Round);
};

inline std::vector<Launch> &allLaunches() {
  static std::vector<Launch> All;
  return All;
}

/// Each file of a program calls this to add its launches.
inline bool addLaunches(std::initializer_list<Launch> Added) {
  allLaunches().insert(allLaunches().end(), Added);
  return true;
}

#ifndef WITHOUT_MAIN
__device__ unsigned scramble(unsigned Bits) {
  Bits = (Bits ^ (Bits >> 16)) * 0x45d9f3b;
  Bits = (Bits ^ (Bits >> 16)) * 0x45d9f3b;
  return Bits ^ (Bits >> 16);
}

/// The CPU device's NaNs carry payloads that a GPU's do not.
__device__ unsigned bitsOf(float Value) {
  return isnan(Value) ? ~0U : __float_as_uint(Value);
}

// Training does not launch it, so it gets no variants.
__global__ void hashAndRefill(Buffers All, unsigned *Hash, unsigned Seed) {
  unsigned Sum = 0;
  for (unsigned I = threadIdx.x; I < Elements; I += blockDim.x) {
    Sum += scramble(
        scramble(scramble(bitsOf(All.X[I]) + I) + bitsOf(All.Y[I])) + All.U[I]);
    const unsigned Fresh = scramble((Seed * Elements) + I);
    All.X[I] = static_cast<float>(1 + (Fresh % 100));
    All.Y[I] = static_cast<float>(Fresh >> 24) / 4;
    All.U[I] = Fresh >> (Fresh % 32);
    All.Table[I] = scramble(Fresh) % 1000;
    if (I < NumBins) {
      Sum += scramble(All.Bins[I] + I);
      All.Bins[I] = 0;
    }
  }
  atomicAdd(Hash, Sum);
}

template <typename T> T *zeroed(size_t Count) {
  T *Data = nullptr;
  EXPECT(cudaMalloc(&Data, Count * sizeof(T)) == cudaSuccess);
  EXPECT(cudaMemset(Data, 0, Count * sizeof(T)) == cudaSuccess);
  return Data;
}

int main(int NumWords, char **Words) {
  const Buffers All = {zeroed<float>(Elements),    zeroed<float>(Elements),
                       zeroed<unsigned>(Elements), zeroed<unsigned>(NumBins),
                       zeroed<unsigned>(Elements), zeroed<long long>(1),
                       zeroed<long long>(1)};
  const long long Distance = All.X - All.Y;
  cudaMemcpy(All.Far, &Distance, sizeof(Distance), cudaMemcpyDefault);
  if (NumWords > 1 && std::strcmp(Words[1], "train") == 0) {
    for (const Launch &Next : allLaunches())
      if (Next.IsUsual)
        Next.Start(All, 0);
    finish();
    return 0;
  }

  const int Rounds = NumWords > 1 ? std::atoi(Words[1]) : 1;
  std::vector<unsigned> Hashes(1 + (Rounds * allLaunches().size()));
  auto *OnDevice = zeroed<unsigned>(Hashes.size());
  unsigned Made = 0;
  hashAndRefill<<<1, 256>>>(All, OnDevice, Made);
  for (int Round = 0; Round < Rounds; ++Round)
    for (const Launch &Next : allLaunches()) {
      Next.Start(All, Round);
      ++Made;
      hashAndRefill<<<1, 256>>>(All, OnDevice + Made, Made);
    }
  finish();
  cudaMemcpy(Hashes.data(), OnDevice, Hashes.size() * sizeof(unsigned),
             cudaMemcpyDefault);
  for (unsigned I = 0; I < Made; ++I)
    std::printf("%s: %08x\n", allLaunches()[I % allLaunches().size()].Label,
                Hashes[I + 1]);
}
#endif

#endif
