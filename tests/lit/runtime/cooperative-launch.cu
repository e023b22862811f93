// RUN: %scratch && %use-device
// RUN: warpheat %clang -O2 -fprofile-instr-generate-gpu %s %cudart -o app && ./app
// RUN: llvm-profdata show --counts --function=rotate %arch.default.profraw | FileCheck %s

#include "Test.h"

#include <cooperative_groups.h>

constexpr int Blocks = 12, Threads = 64, Count = Blocks * Threads;

// 12 blocks of 64 threads, and 3 rounds.
// CHECK: Function count: 768
// CHECK-NEXT: Block counts: [2304]
__global__ void rotate(int *Data) {
  const auto Grid = cooperative_groups::this_grid();
  const int Rank = static_cast<int>(Grid.thread_rank());
  for (int Round = 0; Round < 3; ++Round) {
    const int Next = Data[(Rank + Threads) % Count];
    Grid.sync();
    Data[Rank] = Next;
    Grid.sync();
  }
}

int main() {
  int *Data = shared<int>(Count);
  Data[0] = 1;
  const auto *Kernel = reinterpret_cast<const void *>(rotate);
  void *Arguments[] = {static_cast<void *>(&Data)};
  EXPECT(cudaLaunchCooperativeKernel(Kernel, 1 << 20, Threads, Arguments) ==
         cudaErrorCooperativeLaunchTooLarge);
  EXPECT(cudaGetLastError() == cudaErrorCooperativeLaunchTooLarge);
  cudaLaunchCooperativeKernel(Kernel, Blocks, Threads, Arguments);
  finish();
  EXPECT(Data[Count - (3 * Threads)] == 1);
}
