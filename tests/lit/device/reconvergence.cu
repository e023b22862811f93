// Without optimization, a GPU reconverges less often in code with counters.
// RUN: %scratch && %use-device && LEVELS=%if gpu %{-O3%} %else %{'-O0 -O3'%} %check-counts %s %clang %cudart

#include "Test.h"

static __device__ __noinline__ unsigned maskInCallee() {
  return __activemask();
}

// 40 threads, 20 of them odd. Thread t makes t % 4 trips: 10 * (1 + 2 + 3).
// CHECK-LABEL: masks:
// CHECK: Function count: 40
// CHECK-NEXT: Block counts: [20, 60, 16]
extern "C" __global__ void masks(unsigned (*Seen)[8]) {
  unsigned *Masks = Seen[threadIdx.x];
  if (threadIdx.x % 2 == 1)
    Masks[0] = __activemask();
  Masks[1] = __activemask();
  for (unsigned Trip = 0; Trip < threadIdx.x % 4; ++Trip)
    Masks[2 + Trip] = maskInCallee();
  __syncwarp();
  if (threadIdx.x % 32 < 8)
    return;
  Masks[5] = __ballot_sync(__activemask(), threadIdx.x < 16);
}

int main() {
  auto *Seen = shared<unsigned[8]>(40);
  masks<<<1, 40>>>(Seen);
  finish();
  const unsigned *Last = Seen[31];
  EXPECT(Last[0] == 0xaaaaaaaa && Last[1] == 0xffffffff && Last[5] == 0xff00);
  EXPECT(Last[2] == 0xeeeeeeee && Last[3] == 0xcccccccc &&
         Last[4] == 0x88888888);
  EXPECT(Seen[39][0] == 0xaa && Seen[39][1] == 0xff && Seen[39][3] == 0xcc);
}
