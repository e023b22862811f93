// Mistakes on which a GPU hangs, or goes on with a wrong result.

// RUN: %scratch
// RUN: for level in -O0 -O3; do \
// RUN:   warpheat --device cpu %clang $level -fprofile-generate-gpu %s %cudart -o app && ./app - && \
// RUN:   for step in FIXED SIZED POINTER MEETING WAIT RECURSE; do \
// RUN:     not ./app $step 2>&1 | FileCheck %s --check-prefix=$step || exit 1; \
// RUN:   done || exit 1; \
// RUN: done

#include "Test.h"

static __device__ __noinline__ void clear(volatile int *At) {
  // POINTER: mistakes.cu:[[@LINE+1]]: out-of-range access to shared memory
  *At = 0;
}

// RECURSE: mistakes.cu:{{[0-9]+}}: the thread's stack is full
__device__ void descend(volatile int *Depth) {
  volatile int Frame[256];
  Frame[*Depth & 255] = 1;
  if (++*Depth != 0)
    descend(Depth);
  *Depth -= Frame[*Depth & 255];
}

__global__ void err(char Step, volatile int *Flag) {
  __shared__ volatile int Fixed[32];
  extern __shared__ volatile int Sized[];
  // FIXED: mistakes.cu:[[@LINE+2]]: out-of-range access to shared memory: {{.*}}Fixed has 128 bytes
  // FIXED-NEXT: thread (31,0,0)
  Fixed[threadIdx.x + (Step == 'F')] = 1;
  // SIZED: mistakes.cu:[[@LINE+1]]: out-of-range access to shared memory: Sized has the size given at the launch
  Sized[static_cast<int>(threadIdx.x) - (Step == 'S')] = 1;
  clear(threadIdx.x == 3 ? &Fixed[Step == 'P' ? 32 : 31] : Flag);

  // MEETING: deadlock in kernel err(char, int volatile*), block (0,0,0):
  // MEETING-NEXT: mistakes.cu:[[@LINE+3]]: bar.warp.sync{{.*}}: 1 thread(s) waiting
  // MEETING-NEXT: mistakes.cu:[[@LINE+3]]: a barrier{{.*}}: 31 thread(s) waiting
  if (Step == 'M' && threadIdx.x == 0)
    __syncwarp();
  __syncthreads();
  // WAIT: deadlock in kernel err
  // WAIT-NEXT: mistakes.cu:[[@LINE+1]]: {{.*}}: 32 thread(s) waiting
  while (Step == 'W' && *Flag == 0) {
  }
  if (Step == 'R' && threadIdx.x == 0)
    descend(Flag);
}

int main(int /*Count*/, char **Words) {
  err<<<1, 32, 32 * sizeof(int)>>>(Words[1][0], shared<int>(1));
  finish();
}
