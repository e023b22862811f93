// When asked, a program hands each launch to the timer before it makes it.
//
// RUN: %scratch && export WARPHEAT_DEVICE=cpu
// RUN: %host-clang -I%S/../../../src -shared -fPIC %inputs/stand-in-timer.cpp -o timer.so
// RUN: warpheat %clang -O2 -fprofile-generate-gpu %s %cudart -o app && ./app train
// RUN: warpheat merge . -o app.heat
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 warpheat %clang -O2 -fprofile-use-gpu=app.heat %s %cudart -o app
// RUN: export CUDA_INJECTION64_PATH=$PWD/timer.so
// RUN: LD_PRELOAD="$LD_PRELOAD $PWD/timer.so" WARPHEAT_RUN_JOB=$(write-job rehearses=1) ./app | FileCheck %s
//
// It does so only when asked, and never loads the timer itself.
// RUN: LD_PRELOAD="$LD_PRELOAD $PWD/timer.so" ./app | not grep rehearsed
// RUN: WARPHEAT_RUN_JOB=$(write-job rehearses=1) ./app | not grep rehearsed

#include "Test.h"

__global__ void count(int *Launches, int Step) {
  if (threadIdx.x == 0)
    atomicAdd(Launches, Step);
}

static void launch(int Threads) {
  int *Launches = shared<int>(1);
  count<<<1, Threads>>>(Launches, 1);
  finish();
  std::printf("launched %d\n", *Launches);
}

int main(int NumWords, char ** /*Words*/) {
  // CHECK: rehearsed [[#%.2u,ALL:]]
  // CHECK-NEXT: launched [[#ALL+1]]
  launch(64);
  // No guard holds for this block, which leaves the generic kernel.
  // CHECK: rehearsed 1{{$}}
  // CHECK-NEXT: launched 2
  if (NumWords == 1)
    launch(32);
}
