// The pieces of a pool are told apart by the ranges that a kernel touches. A
// launch whose ranges meet, even in one element, takes no such variant.
// nvcc/grafts.test runs these kernels too.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart > printed
// RUN: FileCheck %s < printed
// RUN: sed -n 's/: .*by-range.*//p' printed | grep -v ' has ' | FileCheck %s --check-prefix=TAKEN --match-full-lines --implicit-check-not=meets

#include "Launches.h"

// In is touched at 0..Count, and Out at 0..Count - 1.
// CHECK-DAG: pairs has variant any-size+4x128+by-range, for {{.*}}2 ranges apart
// CHECK-DAG: pairs has no variant any-size+4x128, because a thread may read what another writes
__global__ void pairs(const int *In, int *Out, int Count) {
  const int I = threadIndex();
  if (I >= Count)
    return;
  Out[I] = 1;
  Out[I] += In[I] + In[I + 1];
}

// In is touched up to element (Rows - 1) * Pitch + Width - 1.
__global__ void packRows(const int *In, int *Out, int Width, int Rows,
                         int Pitch) {
  if (const int I = threadIndex(); I < Width * Rows)
    Out[I] = In[(I / Width * Pitch) + (I % Width)];
}

__global__ void gridStride(const int *In, int *Out, int Count) {
  const int Stride = static_cast<int>(gridDim.x * blockDim.x);
#pragma unroll 1
  for (int I = threadIndex(); I < Count; I += Stride)
    Out[I] += In[I];
}

// With 64 threads, In is touched up to element 64 * Depth - 1.
__global__ void columns(const int *In, int *Out, int Depth) {
  const int *Next = In + threadIndex();
#pragma unroll 1
  for (int Left = Depth; Left != 0; --Left, Next += 64)
    Out[threadIndex()] += *Next;
}

// CHECK-DAG: scatter has no variant size1+by-range, because fewer than two of its buffers have a known range
__global__ void scatter(const int *Places, int *Out) {
  Out[Places[threadIdx.x]] = 7;
}

// Clang reads the bool as a signed number of one bit.
__global__ void stepBack(const int *In, int *Out, bool Back) {
  const int *From = In - static_cast<int>(Back);
  *Out = *From + 1000;
  *Out += *From;
}

// Each level of this stride's expression uses the one below twice, which must
// not take the compiler 2^32 steps.
__global__ void deepStride(const int *In, int *Out, unsigned Stride,
                           int Count) {
#pragma unroll
  for (int Round = 0; Round < 32; ++Round)
    Stride -= Stride >> 4;
#pragma unroll 1
  for (int I = 0; I < Count; ++I, In += Stride)
    *Out += *In;
}

int main(int NumWords, char ** /*Words*/) {
  int *Pool = buffer<int>(4096) + 4;
  int *Places = buffer<int>(128) + 4;
  // TAKEN: pairs
  pairs<<<4, 64>>>(Pool, Pool + 1024, 250);
  launched("pairs");
  // TAKEN-NEXT: packRows
  packRows<<<4, 64>>>(Pool, Pool + 1024, 10, 20, 12);
  launched("packRows");
  // TAKEN-NEXT: gridStride
  gridStride<<<2, 64>>>(Pool, Pool + 1024, 1000);
  launched("gridStride");
  // TAKEN-NEXT: columns
  columns<<<1, 64>>>(Pool, Pool + 1024, 5);
  launched("columns");
  scatter<<<1, 64>>>(Places, Pool);
  launched("scatter");
  // TAKEN-NEXT: stepBack
  // TAKEN-NEXT: stepBack
  for (const bool Back : {false, true}) {
    stepBack<<<1, 1>>>(Pool, Pool + 64, Back);
    launched("stepBack");
  }
  deepStride<<<1, 1>>>(Pool, Pool + 2000, 100, 3);
  launched("deepStride");
  endTraining(NumWords);

  // Where ranges meet, only one thread uses each element that they share.
  // TAKEN: pairs, touching
  pairs<<<3, 64>>>(Pool, Pool + 132, 131);
  launched("pairs, touching");
  pairs<<<1, 64>>>(Pool, Pool, 1);
  launched("pairs, meets at the start");
  pairs<<<1, 64>>>(Pool + 3, Pool + 4, 1);
  launched("pairs, meets at the end");
  // TAKEN-NEXT: packRows, touching
  packRows<<<1, 64>>>(Pool, Pool + 40, 8, 3, 16);
  launched("packRows, touching");
  packRows<<<1, 64>>>(Pool, Pool + 4, 1, 2, 5);
  launched("packRows, meets");
  // TAKEN-NEXT: gridStride, touching
  gridStride<<<2, 64>>>(Pool, Pool + 300, 300);
  launched("gridStride, touching");
  gridStride<<<2, 64>>>(Pool, Pool + 256, 257);
  launched("gridStride, meets");
  // TAKEN-NEXT: columns, touching
  columns<<<1, 64>>>(Pool, Pool + 192, 3);
  launched("columns, touching");
  columns<<<1, 64>>>(Pool, Pool + 128, 3);
  launched("columns, meets");
  stepBack<<<1, 1>>>(Pool + 2, Pool + 1, true);
  launched("stepBack, meets");
}
