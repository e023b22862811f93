// A recursion takes time in proportion to its depth, even if its lanes diverge.

// RUN: %scratch && warpheat --device cpu %clang -O2 %s %cudart -o app && ./app

#include "Test.h"

#include <algorithm>
#include <ctime>

/// Adds up the active lanes at each level, on the way back up.
static __device__ __noinline__ unsigned descend(unsigned Depth) {
  if (Depth == 0)
    return 0;
  const volatile unsigned Below = descend(Depth - 1);
  return Below + __popc(__activemask());
}

/// Odd lanes go twice as deep as even ones.
__global__ void recurse(unsigned Depth, unsigned *Sums) {
  Sums[threadIdx.x] = descend(Depth << (threadIdx.x % 2));
}

static std::clock_t bestTime(unsigned Depth, unsigned Launches) {
  auto *Sums = shared<unsigned>(32);
  std::clock_t Best = 0;
  for (int Trial = 0; Trial < 3; ++Trial) {
    const std::clock_t Start = std::clock();
    for (unsigned I = 0; I < Launches; ++I)
      recurse<<<1, 32>>>(Depth, Sums);
    finish();
    const std::clock_t Taken = std::clock() - Start;
    Best = Trial == 0 ? Taken : std::min(Best, Taken);
  }
  // All 32 lanes share the upper levels, and the 16 odd ones the lower.
  EXPECT(Sums[0] == Depth * 32 && Sums[1] == (Depth * 32) + (Depth * 16));
  return Best;
}

int main() {
  // Both make 3,000 calls for each even lane. If time grew with the square of
  // the depth, the deep one would take 30 times as long.
  const std::clock_t Shallow = bestTime(100, 30);
  EXPECT(bestTime(3000, 1) < 6 * Shallow);
}
