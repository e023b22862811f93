// Values pass between the lanes of a warp with no __syncwarp, which CUDA does
// not promise and many programs rely on.

// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

// CHECK-LABEL: gather:
// CHECK: Function count: 32
extern "C" __global__ void gather(unsigned *Staged, unsigned *Out) {
  __shared__ unsigned Values[64];
  const unsigned Lane = threadIdx.x;
  Staged[Lane] = Lane;
  Out[Lane] = Staged[31 - Lane];

  Values[Lane] = Lane;
  Values[32 + Lane] = 0;
  Out[32 + Lane] = Values[(Lane + 1) % 32];

  volatile unsigned *Sums = Values;
  for (unsigned Distance = 16; Distance > 0; Distance /= 2)
    Sums[Lane] += Sums[Lane + Distance];
  Out[64 + Lane] = Sums[0];
}

__global__ void overwrite(unsigned *Ring, unsigned *Out) {
  __shared__ unsigned Bins[32];
  const unsigned Lane = threadIdx.x;
  Ring[Lane] = Ring[(Lane + 1) % 32];
  Bins[Lane] = 0;
  atomicAdd(&Bins[31 - Lane], 1);
  Out[Lane] = Bins[Lane];
  if (Lane == 0)
    Out[5] = 7;
}

int main() {
  auto *Out = shared<unsigned>(96);
  gather<<<1, 32>>>(shared<unsigned>(32), Out);
  finish();
  for (unsigned Lane = 0; Lane < 32; ++Lane)
    EXPECT(Out[Lane] == 31 - Lane && Out[32 + Lane] == (Lane + 1) % 32 &&
           Out[64 + Lane] == 31 * 32 / 2);

  overwrite<<<1, 32>>>(Out, Out + 32);
  finish();
  for (unsigned Lane = 0; Lane < 32; ++Lane)
    EXPECT(Out[Lane] == 31 - ((Lane + 1) % 32) &&
           Out[32 + Lane] == (Lane == 5 ? 7 : 1));
}
