// Grids of many blocks, which wait for each other a varying number of times.

// RUN: %scratch && %use-device
// RUN: for level in -O0 -O2; do warpheat %clang $level %s %cudart -o app && ./app || exit 1; done

#include "Test.h"

#include <cuda/barrier>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>

__global__ void reverse(int *Data) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(Barrier) char Storage[sizeof(Barrier)];
  __shared__ int Staged[64];
  auto *Copied = reinterpret_cast<Barrier *>(Storage);
  if (threadIdx.x == 0)
    init(Copied, 64);
  __syncthreads();
  cuda::memcpy_async(&Staged[threadIdx.x], &Data[threadIdx.x], sizeof(int),
                     *Copied);
  Copied->arrive_and_wait();
  Data[threadIdx.x] = Staged[63 - threadIdx.x];
}

int main() {
  constexpr int Count = 30'000;
  int *Data = shared<int>(Count);
  for (int I = 0; I < Count; ++I)
    Data[I] = I * 7 % Count;
  thrust::sort(thrust::device, Data, Data + Count);
  EXPECT(std::is_sorted(Data, Data + Count));
  constexpr int Sum = Count / 2 * (Count - 1);
  EXPECT(thrust::reduce(thrust::device, Data, Data + Count) == Sum);
  thrust::inclusive_scan(thrust::device, Data, Data + Count, Data);
  reverse<<<1, 64>>>(Data);
  finish();
  EXPECT(Data[0] == 63 * 64 / 2 && Data[63] == 0 && Data[Count - 1] == Sum);
}
