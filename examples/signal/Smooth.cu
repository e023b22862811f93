#include "Signal.h"

#include <stdexcept>

__global__ void movingMean(const float *In, float *Out, int Count, int Radius) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  float Sum = 0;
  int Taken = 0;
  for (int J = I - Radius; J <= I + Radius; ++J) {
    if (J >= 0 && J < Count) {
      Sum += In[J];
      ++Taken;
    }
  }
  Out[I] = Sum / Taken;
}

static void check(cudaError_t Error) {
  if (Error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(Error));
}

std::vector<float> smooth(const std::vector<float> &Samples, int Radius) {
  const int Count = Samples.size();
  const size_t Bytes = Count * sizeof(float);
  float *In = nullptr, *Out = nullptr;
  check(cudaMalloc(&In, Bytes));
  check(cudaMalloc(&Out, Bytes));
  check(cudaMemcpy(In, Samples.data(), Bytes, cudaMemcpyHostToDevice));
  movingMean<<<(Count + 255) / 256, 256>>>(In, Out, Count, Radius);
  check(cudaGetLastError());
  std::vector<float> Smoothed(Count);
  check(cudaMemcpy(Smoothed.data(), Out, Bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(In));
  check(cudaFree(Out));
  return Smoothed;
}
