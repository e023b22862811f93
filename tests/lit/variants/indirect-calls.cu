// The usual target of a call is inlined, and any other still runs.
//
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

using Operation = int (*)(int);
__device__ int doubled(int Value) { return Value * 2; }
__device__ int negated(int Value) { return -Value; }
__device__ Operation Operations[] = {doubled, negated};

// CHECK-DAG: pointed has variant any-size+direct-calls
__global__ void pointed(int Which, int *Data) {
  Data[threadIndex()] = Operations[Which](Data[threadIndex()]);
}

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor)
struct Shape {
  __device__ virtual int area(int Side) const { return Side * Side; }
};
struct Triangle : Shape {
  __device__ int area(int Side) const override { return Side * Side / 2; }
};

__device__ __noinline__ const Shape *pick(const Shape *A, const Shape *B,
                                          bool First) {
  return First ? A : B;
}

// CHECK-DAG: virtually has variant any-size+direct-calls
__global__ void virtually(int Squares, int *Data) {
  const Shape Square;
  const Triangle Half;
  const int I = threadIndex();
  Data[I] = pick(&Square, &Half, I < Squares)->area(Data[I] % 100);
}

// CHECK-DAG: direct has no variant any-size+direct-calls, because it has no indirect call
__global__ void direct(int *Data) { Data[threadIndex()] += 1; }

int main(int NumWords, char ** /*Words*/) {
  int *Data = buffer<int>(64);
  pointed<<<1, 64>>>(0, Data);
  launched("usual pointer");
  virtually<<<1, 64>>>(64, Data);
  launched("usual class");
  direct<<<1, 64>>>(Data);
  launched("direct");
  endTraining(NumWords);

  pointed<<<1, 64>>>(1, Data);
  // CHECK: other pointer: {{.*}}any-size+direct-calls
  launched("other pointer");
  virtually<<<1, 64>>>(20, Data);
  // CHECK-NEXT: both classes: {{.*}}any-size+direct-calls
  launched("both classes");
}
