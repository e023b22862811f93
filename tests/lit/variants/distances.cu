// A pointer plus a distance may be another buffer, and pieces of a pool may be
// one. nvcc/grafts.test runs these kernels too.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

/// Leaves 5 + 1 in Out if Far is Out, and 1 + 1 if it is not.
__device__ __forceinline__ void overwrite(int *Far, int *Out) {
  Out[threadIndex()] = 1;
  Far[threadIndex()] = 5;
  Out[threadIndex()] += 1;
}

__global__ void inBytes(char *Base, long long Bytes, int *Out) {
  overwrite(reinterpret_cast<int *>(Base + Bytes), Out);
}

// CHECK-DAG: strided has variant size1, for {{.*}}2 buffers apart
__global__ void strided(int *Base, ptrdiff_t Stride, int *Out) {
  overwrite(Base + (Stride * gridDim.y), Out);
}

// However it is worked out, the distance comes from an argument.
__global__ void computed(int *Base, ptrdiff_t Halves, int Two, ptrdiff_t Least,
                         int *Out) {
  overwrite(Base + max(static_cast<long long>(Halves / Two),
                       static_cast<long long>(Least)),
            Out);
}

// This looks like a division by a multiplier, but the step has 64 bits.
__global__ void fixedPoint(int *Base, long long Step, int *Out) {
  overwrite(Base + (((threadIdx.y + 1) * Step) >> 32), Out);
}

__global__ void fromMemory(int *Base, const ptrdiff_t *Stride, int *Out) {
  overwrite(Base + *Stride, Out);
}

__device__ __noinline__ void poke(int *Base, ptrdiff_t Stride) {
  Base[Stride + threadIndex()] += 5;
}
// The kernel itself never writes Watched.
__global__ void inCallee(int *Base, ptrdiff_t Stride, const int *Watched) {
  const int Before = Watched[threadIndex()];
  poke(Base, Stride);
  Base[threadIndex()] = Watched[threadIndex()] - Before;
}

// Lanes pass values in place, which works while a warp stays together.
// CHECK-DAG: rotate has no variant size1+2x128, because a thread may read what another writes
__global__ void rotate(const int *In, int *Out) {
  Out[threadIndex()] = In[threadIndex() ^ 31];
}

// CHECK-DAG: scatter has no variant size1+2x128, because a thread may read what another writes
__global__ void scatter(int *Out, const int *Order) {
  Out[threadIndex()] = 1;
  Out[Order[threadIndex()]] += 10;
}

// The multiplier, which stands for a division by 16, is no distance.
__global__ void divided(const int *In, int *Out, unsigned Multiplier) {
  Out[threadIndex()] = In[__umulhi(threadIndex(), Multiplier)];
}

int main(int NumWords, char ** /*Words*/) {
  int *Base = buffer<int>(512);
  int *Out = buffer<int>(128);
  auto *Stored = shared<ptrdiff_t>(1);
  auto Result = [&](const char *Label) {
    launched(Label);
    int Got = 0;
    cudaMemcpy(&Got, Out, sizeof(int), cudaMemcpyDefault);
    return Got;
  };
  auto LaunchAll = [&](ptrdiff_t Stride, int Wanted) {
    inBytes<<<2, 64>>>(reinterpret_cast<char *>(Base), Stride * 4, Out);
    EXPECT(Result("in bytes") == Wanted);
    strided<<<2, 64>>>(Base, Stride, Out);
    EXPECT(Result("strided") == Wanted);
    computed<<<2, 64>>>(Base, Stride * 2, 2, Stride < 0 ? Stride : 0, Out);
    EXPECT(Result("computed") == Wanted);
    *Stored = Stride;
    fromMemory<<<2, 64>>>(Base, Stored, Out);
    EXPECT(Result("from memory") == Wanted);
    inCallee<<<2, 64>>>(Base, Stride, Out);
    launched("in a callee");
  };
  // CHECK: in bytes: size1 any-size
  // CHECK-NEXT: strided: size1 any-size
  // CHECK-NEXT: computed: size1 any-size
  // CHECK-NEXT: from memory: size1 any-size
  // CHECK-NEXT: in a callee: size1 any-size
  LaunchAll(128, 2);
  // CHECK-NEXT: in a pool: size1
  rotate<<<2, 32>>>(Base + 64, Base + 64);
  launched("in a pool");
  int *Order = shared<int>(64);
  for (int I = 0; I < 64; ++I)
    Order[I] = I;
  // CHECK-NEXT: scattered: size1
  scatter<<<2, 32>>>(Out, Order);
  launched("scattered");
  // CHECK-NEXT: divided: size1 any-size
  divided<<<2, 32>>>(Base, Out, 1U << 28);
  launched("divided");
  // CHECK-NEXT: fixed point: generic
  fixedPoint<<<2, 32>>>(Base, 128LL << 32, Out);
  launched("fixed point");
  endTraining(NumWords);

  // No guard can see a distance in memory, so the variant must be right for it.
  // CHECK-NEXT: in bytes: generic
  // CHECK-NEXT: strided: generic
  // CHECK-NEXT: computed: generic
  // CHECK-NEXT: from memory: size1 any-size
  LaunchAll(Out - Base, 6);
}
