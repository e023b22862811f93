// Converting to half precision calls helpers that an old libgcc lacks.

#include <cstdio>
#include <cuda_fp16.h>

static __global__ void toHalves(const double *In, float *Out) {
  const unsigned I = threadIdx.x;
  if (I % 4 == 0)
    Out[I] = __half2float(__double2half(In[I])); // Every fourth thread.
  if (In[I] < 0)
    Out[I] = 0; // No thread.
}

int main() {
  constexpr int Threads = 64;
  double *In = nullptr;
  float *Out = nullptr;
  cudaMallocManaged(&In, Threads * sizeof(double));
  cudaMallocManaged(&Out, Threads * sizeof(float));
  for (int I = 0; I < Threads; ++I)
    In[I] = 2049.5 + I; // Each element, on the host.
  toHalves<<<1, Threads>>>(In, Out);
  cudaDeviceSynchronize();
  // Halves are 2 apart from 2048 on, so 2049.5 becomes 2050.
  std::printf("%g\n", Out[0]);
  return Out[0] == 2050 ? 0 : 1;
}
