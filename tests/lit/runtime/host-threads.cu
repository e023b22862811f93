// Threads launch in streams of their own while another dumps the counts, and a
// destructor launches last. An unread error stays unread.

// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: warpheat %clang -O2 -fprofile-instr-generate-gpu %s %cudart -o app
// RUN: for continuous in 0 1; do \
// RUN:   WARPHEAT_CONTINUOUS=$continuous ./app 2>&1 | count 0 && \
// RUN:   llvm-profdata show --counts --function=tick %arch.default.profraw | FileCheck %s || exit 1; \
// RUN: done

#include "Test.h"
#include "warpheat.h"

#include <pthread.h>

// 4 threads launch 100 times 33, and the destructor 5.
// CHECK: Function count: 13205
__global__ void tick() {}

static void *launchMany(void * /*Unused*/) {
  for (int Round = 0; Round < 100; ++Round)
    tick<<<1, 33, 0, cudaStreamPerThread>>>();
  return nullptr;
}

int main() {
  finish();
  // Made after CUDA has started, and so destroyed before it ends.
  static const struct Late {
    ~Late() { tick<<<1, 5>>>(); }
  } Destroyed;

  pthread_t Threads[4];
  for (pthread_t &Thread : Threads)
    pthread_create(&Thread, nullptr, launchMany, nullptr);
  EXPECT(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  for (int Round = 0; Round < 20; ++Round)
    EXPECT(warpheat_dump_counts() == 0);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  for (const pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}
