// Each branch has its warp visits, the share that diverged, and its mean lanes.
//
// REQUIRES: cuda || wave32
// RUN: %scratch && %use-device && cp %s main.cu
// RUN: warpheat cover --divergence --json out.json --run ./app -- %clang -O2 main.cu %cudart -o app | FileCheck %s
// RUN: warpheat cover --divergence --run ./app -- %clang -O0 main.cu %cudart -o app | FileCheck %s
//
// The same without `cover`, with IR counters. --divergence does not change
// those counters, and two runs add up.
// RUN: warpheat %clang -O2 -fprofile-generate-gpu main.cu %cudart -o app && LLVM_PROFILE_FILE=plain/a.profraw ./app
// RUN: warpheat merge plain -o plain.heat
// RUN: warpheat --divergence %clang -O2 -fprofile-generate-gpu main.cu %cudart -o app
// RUN: export LLVM_PROFILE_FILE=raw/%%m.profraw && ./app && warpheat merge raw -o app.heat
// RUN: cmp {plain,app}.heat/%arch.profdata
// RUN: ./app && warpheat merge raw -o twice.heat && warpheat show twice.heat | FileCheck %s --check-prefix=TWICE
//
// Only the branch that nearly every warp takes both ways loses its bias.
// RUN: warpheat %clang -O2 -fprofile-use-gpu=app.heat main.cu %device-ptx -Rpass=warpheat 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=USE --implicit-check-not='no longer match'

#include "Test.h"

// 2 blocks of 80 threads are 6 warps: 4 full, and 2 of 16 lanes.
__global__ void branches(int *Out, unsigned Limit) {
  const unsigned Lane = threadIdx.x % 32;
  // CHECK: Branches that split most warps:
  // CHECK-NEXT: Branch Warp visits Divergent Active lanes
  // CHECK-NEXT: main.cu:[[@LINE+3]]:{{[0-9]+}} 6 100.0% 26.7
  // TWICE: main.cu:[[@LINE+2]]:{{[0-9]+}} 12 100.0% 26.7
  // USE: main.cu:[[@LINE+1]]:{{.*}} this branch has even weights
  if (Lane == 3)
    atomicAdd(Out, 1);
  __syncwarp();
  // Only full warps have lanes of both kinds, since 0 and 1 go the same way.
  // CHECK-NEXT: main.cu:[[@LINE+1]]:{{[0-9]+}} 6 66.7% 26.7
  switch (Lane / 8) {
  case 2:
    atomicAdd(Out + 1, 1);
    break;
  default:
    atomicOr(Out + 2, 4);
  }
  __syncwarp();
  // Whole warps go one way or the other.
  // CHECK-NOT: main.cu
  // USE-NOT: main.cu:[[@LINE+1]]:
  if (threadIdx.x < Limit)
    atomicAdd(Out + 3, 1);
}

int main() {
  branches<<<2, 80>>>(shared<int>(4), 32);
  finish();
}
