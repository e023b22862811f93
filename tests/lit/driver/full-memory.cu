// A program that holds more than half of the GPU's memory leaves no room there
// for a copy of it all. Its variants must be compared all the same.
//
// The kernel divides by an argument that is always 8, which a variant does with
// a shift. Each of the 20 launches adds 0 + 1 + ... + 31, each 8 times, to the
// first element: 20 * 8 * 496 is 79360.
//
// REQUIRES: gpu && nvcc
// RUN: %scratch && export WARPHEAT_CACHE=$PWD/cache
// RUN: %nvcc %s -o app
// RUN: warpheat optimize --run './app >> printed' -o app.heat | FileCheck %s
// RUN: sort -u printed | diff - <(echo first=79360)
//
// CHECK: addQuotients 20 {{.*}} same bits

#include "Test.h"

constexpr unsigned Count = 1 << 22;
constexpr int NumLarge = 6;

extern "C" __global__ void addQuotients(unsigned *Sums, unsigned Divisor,
                                        unsigned Terms) {
  const unsigned I = (blockIdx.x * blockDim.x) + threadIdx.x;
  unsigned Sum = Sums[I];
  for (unsigned Term = 0; Term < Terms; ++Term)
    Sum += (I + Term) / Divisor;
  Sums[I] = Sum;
}

int main() {
  size_t Free = 0;
  size_t Total = 0;
  EXPECT(cudaMemGetInfo(&Free, &Total) == cudaSuccess);
  const size_t LargeBytes = Free / 10;
  char *Large[NumLarge] = {};
  for (char *&Next : Large) {
    EXPECT(cudaMalloc(&Next, LargeBytes) == cudaSuccess);
    EXPECT(cudaMemset(Next, 1, LargeBytes) == cudaSuccess);
  }

  unsigned *Sums = nullptr;
  EXPECT(cudaMalloc(&Sums, Count * sizeof(unsigned)) == cudaSuccess);
  EXPECT(cudaMemset(Sums, 0, Count * sizeof(unsigned)) == cudaSuccess);
  for (int Launch = 0; Launch < 20; ++Launch)
    addQuotients<<<Count / 256, 256>>>(Sums, 8, 256);

  unsigned First = 0;
  EXPECT(cudaMemcpy(&First, Sums, sizeof(First), cudaMemcpyDeviceToHost) ==
         cudaSuccess);
  for (const char *Next : Large) {
    char Last = 0;
    EXPECT(cudaMemcpy(&Last, Next + LargeBytes - 1, 1,
                      cudaMemcpyDeviceToHost) == cudaSuccess);
    EXPECT(Last == 1);
  }
  std::printf("first=%u\n", First);
}
