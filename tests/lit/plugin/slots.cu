// What counting costs, without a GPU.

// RUN: warpheat %clang -O3 -fprofile-generate-gpu %s %device-ptx -Rpass=warpheat -Rpass-missed=warpheat 2> %t.log | FileCheck %s --check-prefix=PTX
// RUN: FileCheck %s < %t.log

#include <cmath>

// CHECK: fixed counts in registers: slots 0, registers 0
extern "C" __global__ void fixed(volatile float *Out) {
#pragma unroll 1
  for (int I = 0; I < 100000; ++I)
    Out[I] = 1;
}

// CHECK: bounded counts in registers: slots 1, registers 1, overflow checks 0
extern "C" __global__ void bounded(float *Out, unsigned Count) {
  if (threadIdx.x < Count)
    Out[threadIdx.x] = 1;
}

// CHECK: unrolled counts in registers: slots 1, registers 1, overflow checks 0
extern "C" __global__ void unrolled(float *Out) {
#pragma unroll
  for (int I = 0; I < 16; ++I)
    if (Out[I] < 0)
      atomicAdd(Out + I, 1);
}

// CHECK: inner counts in registers: {{.*}} overflow checks 0, tight loops 1
extern "C" __global__ void inner(float *Out, int Count) {
  for (int I = 0; I < Count; ++I)
    if (Out[I] < 0)
      atomicAdd(Out + I, 1);
}

// The two calls of libdevice's pow are still merged into one.
// PTX-LABEL: .entry powers(
// PTX: call.uni
// PTX-NOT: call.uni
// PTX: ret;
extern "C" __global__ void powers(double *Out, double Base, double Exponent) {
  Out[0] = pow(Base, Exponent);
  Out[5] += pow(Base, Exponent);
}

// CHECK: tree counts in memory, because it may be recursive
extern "C" __device__ int tree(const int *Nodes, int At) {
  return At < 0 ? 1 : tree(Nodes, Nodes[At]) ^ (3 * tree(Nodes, Nodes[At + 1]));
}

// CHECK: leaves counts in memory, because a thread may exit inside it
extern "C" __global__ void leaves(int *Out) {
  if (threadIdx.x == 3)
    asm volatile("exit;");
  *Out = tree(Out, 0);
}
