// Rehearsals must know what each kernel may do. Clang and nvcc agree on that.
//
// REQUIRES: cuda
// RUN: %scratch && mkdir clang nvcc
// DEFINE: %{effects} = python3 -c 'import json, sys; [print(name + ":", *sorted(k for k, v in \
// DEFINE:   kernel["effects"].items() if v)) for name, kernel in sorted(json.load(sys.stdin).items())]'
// RUN: WARPHEAT_BUILD_JOB=$(write-job kernels-folder=clang) warpheat %clang -O2 -fprofile-generate-gpu -c %s
// RUN: cat clang/* | %{effects} | FileCheck %s --match-full-lines
// RUN: %if nvcc %{ WARPHEAT_BUILD_JOB=$(write-job kernels-folder=nvcc) warpheat %nvcc -fprofile-generate-gpu -c %s %}
// RUN: %if nvcc %{ cat nvcc/* | %{effects} | FileCheck %s --match-full-lines %}

#include <cstdio>

#define KERNEL extern "C" __global__ void

struct Buffers {
  int *Out;
  int Size;
};

__device__ int Variable;

// CHECK: a:
KERNEL a(Buffers Given, int *Counts) {
  for (int Index = 0; Index < Given.Size; ++Index)
    atomicAdd(Counts + Given.Out[Index]++, 1);
}

// CHECK-NEXT: b: writes_indirectly writes_variables
KERNEL b(int **Rows) { *Rows[threadIdx.x] = Variable++; }

// CHECK-NEXT: c: may_wait unrepeatable
KERNEL c(const volatile int *Flag) {
  while (*Flag == 0) {
  }
}

static __device__ __noinline__ int peek(int *Count) {
  return atomicAdd(Count, 0);
}

// CHECK-NEXT: d: may_wait order_matters unrepeatable{{.*}}
KERNEL d(int *Arrived) {
  while (peek(Arrived) < 100) {
  }
}

// CHECK-NEXT: e: may_wait order_matters unrepeatable
KERNEL e(int *Lock) {
  while (atomicCAS(Lock, 0, 1) != 0) {
  }
}

// Neither taking work items nor retrying a CAS waits for another thread.
// CHECK-NEXT: f: order_matters
KERNEL f(int *Next, int *Product, int Items) {
  for (int Item = atomicAdd(Next, 1); Item < Items; Item = atomicAdd(Next, 1))
    for (int Old = *Product, Seen = Old + 1; Old != Seen;) {
      Seen = Old;
      Old = atomicCAS(Product, Seen, Seen * Item);
    }
}

// CHECK-NEXT: g: sums_floats uses_floats
KERNEL g(float *Total, const float *Terms) {
  __shared__ float Part;
  Part = 0;
  __syncthreads();
  atomicAdd(&Part, Terms[threadIdx.x]);
  __syncthreads();
  atomicAdd(Total, Part);
}

// This one computes with its sum, which in a twin would mean nothing.
// CHECK-NEXT: h: order_matters uses_floats
KERNEL h(int *Table, const float *Terms) {
  __shared__ float Part;
  Part = 0;
  __syncthreads();
  atomicAdd(&Part, Terms[threadIdx.x]);
  __syncthreads();
  Table[static_cast<int>(Part)] = 1;
}

// CHECK-NEXT: i: prints unrepeatable uses_heap
KERNEL i() { printf("%p\n", malloc(4)); }

// CHECK-NEXT: j: unrepeatable{{.*}}
KERNEL j(cudaSurfaceObject_t Image) { surf2Dwrite(1, Image, 0, 0); }

// CHECK-NEXT: k: may_wait unrepeatable
KERNEL k(const int *Flag) {
  while (*Flag == 0)
    __syncthreads();
}

// CHECK-NEXT: l: may_wait order_matters unrepeatable
KERNEL l(int *Semaphore) {
  while (atomicSub(Semaphore, 1) <= 0)
    atomicAdd(Semaphore, 1);
}

// A branch on a sum is a computation too.
// CHECK-NEXT: m: order_matters uses_floats
KERNEL m(float *Total, int *Out) {
  atomicAdd(Total, 1);
  __syncthreads();
  if (*Total > 2)
    Out[threadIdx.x] = 1;
}

struct Table {
  int *Rows[4];
};

// No launch shows which of these pointers is used.
// CHECK-NEXT: n: writes_indirectly
KERNEL n(Table Given) { ++Given.Rows[blockIdx.x][threadIdx.x]; }
