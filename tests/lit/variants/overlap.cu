// Buffers count as apart only if each pointer starts an allocation of its own.
//
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s
//
// A variant that allows buffers to overlap also runs in-place launches.
// RUN: paste -d: labels $(grep -l size1+may-overlap [0-9]*.log | head -1) | grep "^in place:.*may-overlap"

#include "Launches.h"

// With In and Out apart, the second load gives the same value as the first.
__global__ void twice(const int *In, int *Out) {
  const int I = threadIndex();
  Out[I] = In[I] + 1;
  Out[I] += In[I];
}

__global__ void fromEnd(const int *End, int *Out) {
  const int I = threadIndex();
  Out[I] = End[I - 128] + 1;
  Out[I] += End[I - 128];
}

__global__ void oneBased(const int *In, int *Out) {
  const int I = threadIndex();
  Out[I] = In[I + 1] + 1;
  Out[I] += In[I + 1];
}

// CHECK: inPlace has variant size1, for {{.*}}2 buffers apart
__global__ void inPlace(const int *In, int *Out, int *Copy) {
  const int I = threadIndex();
  Out[I] = In[I] + 1;
  Copy[I] = In[I];
}

int main(int NumWords, char ** /*Words*/) {
  int *A = buffer<int>(128);
  int *B = buffer<int>(128);
  int *Pool = buffer<int>(512);
  twice<<<2, 64>>>(A, B);
  // CHECK: apart: size1 any-size
  launched("apart");
  fromEnd<<<2, 64>>>(Pool + 128, B);
  // CHECK-NEXT: end of another: size1 any-size
  launched("end of another");
  oneBased<<<2, 64>>>(Pool, B);
  launched("one-based, apart");
  inPlace<<<2, 64>>>(A, A, B);
  // CHECK: in place as trained: size1 any-size
  launched("in place as trained");
  endTraining(NumWords);

  twice<<<2, 64>>>(A, A);
  // CHECK-NEXT: in place: generic
  launched("in place");
  twice<<<2, 64>>>(Pool + 128, Pool + 128);
  // CHECK-NEXT: one piece of a pool: generic
  launched("one piece of a pool");
  twice<<<2, 64>>>(Pool, Pool + 128);
  // CHECK-NEXT: two pieces of a pool: generic
  launched("two pieces of a pool");
  // On a GPU this is B's start, and B - 1 lies in A.
  fromEnd<<<2, 64>>>(A + 128, A);
  launched("its own end");
  oneBased<<<2, 64>>>(B - 1, B);
  // CHECK: one-based: generic
  launched("one-based");
  inPlace<<<2, 64>>>(A, B, A);
  // CHECK-NEXT: otherwise in place: generic
  launched("otherwise in place");
}
