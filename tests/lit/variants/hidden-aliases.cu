// A buffer may also be reached by a variable's name, or through memory.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s --check-prefixes=CHECK,%api

#include "Launches.h"

__device__ int Named[64];

__global__ void named(const int *In, int *Out) {
  const int I = threadIndex();
  const int Before = In[I];
  Named[I] += 5;
  Out[I] = (Before * 1000) + In[I];
}

__global__ void loaded(const int *In, int *const *Table, int *Out) {
  const int I = threadIndex();
  const int Before = In[I];
  (*Table)[I] += 5;
  Out[I] = (Before * 1000) + In[I];
}

__global__ void throughInteger(const int *In, uintptr_t Address, int *Out) {
  const int I = threadIndex();
  const int Before = In[I];
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reinterpret_cast<int *>(Address)[I] += 5;
  Out[I] = (Before * 1000) + In[I];
}

int main(int NumWords, char ** /*Words*/) {
  int *In = buffer<int>(64);
  int *Other = buffer<int>(64);
  int *Out = buffer<int>(64);
  int **Table = shared<int *>(1);
  named<<<1, 64>>>(In, Out);
  // CHECK: a buffer: size1
  launched("a buffer");
  *Table = Other;
  loaded<<<1, 64>>>(In, Table, Out);
  launched("another buffer");
  throughInteger<<<1, 64>>>(In, reinterpret_cast<uintptr_t>(Other), Out);
  launched("another address");
  endTraining(NumWords);

  void *Variable = nullptr;
  EXPECT(cudaGetSymbolAddress(&Variable, Named) == cudaSuccess);
  named<<<1, 64>>>(static_cast<int *>(Variable), Out);
  // HIP cannot tell it from a buffer, so there a variant allows for it.
  // CUDA: the variable: generic
  // HIP: the variable: size1
  launched("the variable");
  // No guard can see these, so the variants must be right for them.
  *Table = In;
  loaded<<<1, 64>>>(In, Table, Out);
  // CHECK-NEXT: the same buffer: size1
  launched("the same buffer");
  throughInteger<<<1, 64>>>(In, reinterpret_cast<uintptr_t>(In), Out);
  // CHECK-NEXT: the same address: size1
  launched("the same address");
}
