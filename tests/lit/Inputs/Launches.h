// Helpers for programs that check-variants runs. Training ends at endTraining.

#ifndef WARPHEAT_TESTS_LAUNCHES_H
#define WARPHEAT_TESTS_LAUNCHES_H

#include "Test.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

/// Each function adds one buffer's contents to a hash.
inline std::vector<std::function<void(uint64_t &)>> Watched;

template <typename T> uint64_t bitsOf(T Value) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, &Value, sizeof(T));
  // The CPU device's NaNs carry payloads that a GPU's do not.
  return std::isnan(static_cast<double>(Value)) ? UINT64_MAX : Bits;
}

/// Returns device memory that holds numbers from 1 to 100.
template <typename T> T *buffer(size_t Count) {
  std::vector<T> Host(Count);
  for (size_t I = 0; I < Count; ++I)
    Host[I] = static_cast<T>(1 + (((I * 37) + (Watched.size() * 11)) % 100));
  T *Data = nullptr;
  EXPECT(cudaMalloc(&Data, Count * sizeof(T)) == cudaSuccess);
  EXPECT(cudaMemcpy(Data, Host.data(), Count * sizeof(T), cudaMemcpyDefault) ==
         cudaSuccess);
  Watched.emplace_back([=](uint64_t &Hash) mutable {
    EXPECT(cudaMemcpy(Host.data(), Data, Count * sizeof(T),
                      cudaMemcpyDefault) == cudaSuccess);
    for (const T Value : Host)
      Hash = ((Hash ^ bitsOf(Value)) * 0x100000001b3) + (Hash >> 32);
  });
  return Data;
}

/// Prints \p Label and a hash of all buffers. Call it after each launch.
inline void launched(const char *Label) {
  finish();
  uint64_t Hash = 0;
  for (auto &Add : Watched)
    Add(Hash);
  std::printf("%s: %016llx\n", Label, static_cast<unsigned long long>(Hash));
}

inline void endTraining(int NumWords) {
  if (NumWords > 1)
    std::exit(0);
}

__device__ inline int threadIndex() {
  return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
}

#endif
