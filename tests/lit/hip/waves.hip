// Wave operations give the same results with counters, which are summed across
// the wave.
//
// REQUIRES: hip
// RUN: %scratch && %use-device && LEVELS='-O0 -O3' %check-counts %s %clang

#include "Test.h"

// 300 blocks of 100 threads end in a partial wave at either width. Of 0..99, 34
// are multiples of 3; the loop has 20 * (0 + 1 + 2 + 3 + 4) trips.
// CHECK-DAG: Function count: 30000
// CHECK-DAG: Block counts: [10200, 60000]
extern "C" __global__ void many(unsigned *Out, unsigned A, unsigned B) {
  unsigned Sum = threadIdx.x % 3 == 0 ? A : B;
  for (unsigned I = 0; I < threadIdx.x % 5; ++I)
    Sum += A;
  atomicAdd(Out, Sum);
}

// A function whose count is the same constant in every lane of a part of a
// wave.
// CHECK-DAG: Function count: 10{{$}}
extern "C" __device__ __noinline__ int once(int Value) { return Value + 1; }

__global__ void together(int *Out) {
  const int Lane = static_cast<int>(__lane_id());
  int Sum = Lane;
  for (int Step = warpSize / 2; Step > 0; Step /= 2)
    Sum += __shfl_xor(Sum, Step);
  Out[0] = Sum;
  if (Lane >= 5 && Lane < 15) {
    Out[1] = static_cast<int>(__ballot(once(Lane) % 2));
    Out[2] = __builtin_amdgcn_readfirstlane(Lane);
  }
  // Lanes mirrored in their row of 16, shifted with a gap, and swapped in
  // pairs.
  const int Mirrored = __builtin_amdgcn_mov_dpp(Lane, 0x140, 15, 15, false);
  const int Shifted =
      __builtin_amdgcn_update_dpp(-1, Lane, 0x112, 15, 15, false);
  const int Swapped = __builtin_amdgcn_ds_swizzle(Lane, 0x041f);
  if (Lane == 17)
    Out[3] = (Mirrored * 10000) + (Swapped * 100) + Shifted;
  Out[4] = __syncthreads_count(Lane % 4 == 0);
}

int main() {
  auto *Total = shared<unsigned>(1);
  many<<<300, 100>>>(Total, 1, 2);
  int *Out = shared<int>(5);
  int Width = 0;
  EXPECT(hipDeviceGetAttribute(&Width, hipDeviceAttributeWarpSize, 0) == 0);
  together<<<1, Width>>>(Out);
  finish();
  EXPECT(*Total == 300 * (34 + (66 * 2) + 200));
  EXPECT(Out[0] == Width * (Width - 1) / 2 && Out[1] == 0x5540 && Out[2] == 5);
  EXPECT(Out[3] == 301599 && Out[4] == Width / 4);
}
