// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

struct Shape {
  __device__ virtual int sides(int /*Scale*/) const { return 0; }
};

// Of 90 threads, 30 have a number that 3 divides; 15 of those are odd.
// CHECK-LABEL: _ZNK8Triangle5sidesEi:
// CHECK: Function count: 30
// CHECK-NEXT: Block counts: [15]
struct Triangle : Shape {
  __device__ int sides(int Scale) const override { return Scale % 2 ? 3 : -3; }
};

struct Square : Shape {
  __device__ int sides(int Scale) const override { return 4 * Scale; }
};

__global__ void measure(int *Out) {
  const Triangle Three;
  const Square Four;
  const Shape *volatile Chosen = &Four;
  if (threadIdx.x % 3 == 0)
    Chosen = &Three;
  Out[threadIdx.x] = Chosen->sides(static_cast<int>(threadIdx.x));
}

int main() {
  int *Out = shared<int>(90);
  measure<<<1, 90>>>(Out);
  finish();
  EXPECT(Out[3] == 3 && Out[4] == 16 && Out[6] == -3);
}
