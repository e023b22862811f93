// Kernels for tune-on-cpu, whose code depends on what only a rehearsal sees.

#include <cstdio>

__constant__ int Mode;

using Operation = int (*)(int);
__device__ int doubled(int Value) { return Value * 2; }
__device__ int negated(int Value) { return -Value; }
__device__ Operation Operations[] = {doubled, negated};

/// The first 16 of each 64 threads take the branch, and all call `doubled`.
extern "C" __global__ void steered(int Which, int *Data) {
  const unsigned Index = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (threadIdx.x < 16)
    atomicAdd(&Data[256], Mode > 3 ? 1 : 1000 * Which);
  Data[Index] = Operations[Which](static_cast<int>(Index));
}

int main(int NumWords, char ** /*Words*/) {
  const int Given = NumWords > 1 ? 0 : 7;
  int Values[257] = {};
  int *Data = nullptr;
  cudaMalloc(&Data, sizeof(Values));
  cudaMemset(Data, 0, sizeof(Values));
  cudaMemcpyToSymbol(Mode, &Given, sizeof(Given));
  std::fputs("launching steered\n", stderr);
  steered<<<4, 64>>>(NumWords - 1, Data);
  cudaMemcpy(Values, Data, sizeof(Values), cudaMemcpyDeviceToHost);
  std::printf("last=%d sum=%d\n", Values[255], Values[256]);
}
