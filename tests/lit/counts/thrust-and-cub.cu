// REQUIRES: cuda
// RUN: %scratch && %use-device && LEVELS=-O2 %check-counts %s %clang %cudart

// Sizes fit one block, since look-back between blocks spins for a varying time.

#include "Test.h"

#include <cub/block/block_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <functional>

// CHECK-LABEL: _ZNK5IsOddclEi:
// CHECK: Function count: 1000
// CHECK-NEXT: Block counts: [500]
struct IsOdd {
  __host__ __device__ int operator()(int Value) const {
    return Value % 2 != 0 ? 1 : 0;
  }
};

__global__ void countDown(int *Out) {
  using Scan = cub::BlockScan<int, 1000>;
  __shared__ Scan::TempStorage Storage;
  int Rank = 0;
  Scan(Storage).ExclusiveSum(1, Rank);
  Out[threadIdx.x] = 999 - Rank;
}

int main() {
  int *Data = shared<int>(1000);
  countDown<<<1, 1000>>>(Data);
  thrust::sort(thrust::device, Data, Data + 1000);
  EXPECT(thrust::transform_reduce(thrust::device, Data, Data + 1000, IsOdd(), 0,
                                  std::plus<>()) == 500);
  finish();
  EXPECT(Data[0] == 0 && Data[999] == 999);
}
