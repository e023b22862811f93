// REQUIRES: other-clang
// RUN: %scratch && %use-device
// RUN: warpheat cover --lcov app.lcov --run ./app -- %clang -O3 --offload-arch=sm_80 %s %cudart -o app 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: FileCheck %s < app.lcov

// TABLE: Clang {{[0-9]+}} does not load the plugin, so coverage comes from its PTX, without Clang's regions and MC/DC
// TABLE-NOT: plugin
// TABLE: Device code
// TABLE: Host code

// Neither a kernel's stub, nor what Clang writes for a class, is a function:
// there are Guard's two, magnitude, isOdd, unused, walk and main.
// RUN: grep -x FNF:7 app.lcov && not grep device_stub app.lcov

#include "Test.h"

// Each of 100 threads makes one.
// CHECK-DAG: DA:[[@LINE+4]],100
// CHECK-DAG: DA:[[@LINE+4]],100
struct Guard {
  int &Depth;
  __device__ explicit Guard(int &Depth) : Depth(Depth) { ++Depth; }
  __device__ ~Guard() { --Depth; }
};
struct Holder {
  Guard Held;
};

// It is called for 0 to 99 and for their negatives, 99 of them below 0.
// CHECK-DAG: DA:[[@LINE+4]],200
// CHECK-DAG: DA:[[@LINE+4]],99
// CHECK-DAG: DA:[[@LINE+4]],101
static __device__ __forceinline__ int magnitude(int Value) {
  if (Value < 0)
    return -Value;
  return Value;
}

// The device calls it 100 times, and the host twice.
// CHECK-DAG: DA:[[@LINE+1]],102
static __host__ __device__ bool isOdd(int Value) { return Value % 2 != 0; }

// CHECK-DAG: DA:[[@LINE+1]],0
__device__ int unused(int Value) { return Value + 1; }

static __global__ void walk(int *Out) {
  const int Index = static_cast<int>(threadIdx.x);
  int Sum = magnitude(Index) + magnitude(-Index);
  const Holder Scope = {Guard(Sum)};

  // Thread I goes round I % 4 times: 25 * (0 + 1 + 2 + 3). Those with 2 and 3
  // have a second round. The jump after the inner `if` is no part of its line.
  // CHECK-DAG: DA:[[@LINE+5]],250
  // CHECK-DAG: BRDA:[[@LINE+4]],0,0,150
  // CHECK-DAG: BRDA:[[@LINE+3]],0,1,100
  // CHECK-DAG: DA:[[@LINE+3]],150
  // CHECK-DAG: DA:[[@LINE+3]],50
  for (int Round = 0; Round < Index % 4; ++Round)
    if (Round == 1)
      ++Sum;

  // 10 threads are below 10. Of the other 90, 19 are above 80.
  // CHECK-DAG: DA:[[@LINE+6]],100
  // CHECK-DAG: BRDA:[[@LINE+5]],0,0,10
  // CHECK-DAG: BRDA:[[@LINE+4]],0,1,90
  // CHECK-DAG: BRDA:[[@LINE+3]],1,0,19
  // CHECK-DAG: BRDA:[[@LINE+2]],1,1,71
  // CHECK-DAG: DA:[[@LINE+2]],29
  if (Index < 10 || Index > 80)
    __threadfence();

  // 50 are odd, and 15 of those are below 30.
  // CHECK-DAG: BRDA:[[@LINE+4]],0,0,50
  // CHECK-DAG: BRDA:[[@LINE+3]],1,0,15
  // CHECK-DAG: BRDA:[[@LINE+2]],1,1,35
  // CHECK-DAG: DA:[[@LINE+2]],15
  if (isOdd(Index) && Index < 30)
    return;
  // CHECK-DAG: DA:[[@LINE+2]],0
  if (Index > 100)
    Sum = 0;
  // CHECK-DAG: DA:[[@LINE+1]],85
  Out[Index] = Sum;
}

int main() {
  int *Out = shared<int>(100);
  // CHECK-DAG: DA:[[@LINE+1]],1
  walk<<<1, 100>>>(Out);
  finish();
  // CHECK-DAG: DA:[[@LINE+2]],2
  for (int Index = 98; Index < 100; ++Index)
    Out[0] += static_cast<int>(isOdd(Index));
  EXPECT(Out[0] == 2 && Out[99] == (2 * 99) + 2);
}
