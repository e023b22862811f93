// Assembly that declares a name outside braces is never repeated, which ptxas
// would refuse.
//
// RUN: %scratch
// RUN: warpheat --device cpu %clang -O3 -DPLAIN -fprofile-generate-gpu %s %cudart -o app && ./app
// RUN: warpheat merge . -o app.heat
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 warpheat %clang -O3 -fprofile-use-gpu=app.heat -c %s \
// RUN:   -Rpass=warpheat -Rpass-missed=warpheat 2>&1 | FileCheck %s

#include "Launches.h"

#ifdef PLAIN
#define ASSEMBLY(Text, Value)
#else
// NOLINTNEXTLINE(bugprone-macro-parentheses): it must be a bare literal.
#define ASSEMBLY(Text, Value) asm volatile(Text : "+r"(Value))
#endif

__device__ __noinline__ int named(int Value) {
  ASSEMBLY(".reg .pred big; setp.gt.s32 big, %0, 50; @big mov.s32 %0, 50;",
           Value);
  return Value + 1;
}

__device__ __noinline__ int scoped(int Value) {
  ASSEMBLY("{ .reg .pred big; setp.gt.s32 big, %0, 50; @big mov.s32 %0, 50; }",
           Value);
  return Value + 2;
}

// CHECK-DAG: twice has no variant size1+inline, because it has no call to inline
__global__ void twice(int *Data) { *Data = named(Data[0]) + named(Data[1]); }

// CHECK-DAG: safely has variant size1+inline,
__global__ void safely(int *Data) { *Data = scoped(Data[0]) + scoped(Data[1]); }

// CHECK-DAG: repeats has variant size1+unroll-deep,
__global__ void repeats(int *Data, int Count) {
  for (int I = 0; I < Count; ++I) {
    int Value = Data[I];
    ASSEMBLY("bra over; add.s32 %0, %0, 1;\n over:", Value);
    Data[I + 8] = Value;
  }
}

int main() {
  int *Data = buffer<int>(16);
  twice<<<1, 1>>>(Data);
  safely<<<1, 1>>>(Data);
  repeats<<<1, 1>>>(Data, 3);
  finish();
}
