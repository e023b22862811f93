#include "Launches.h"

extern "C" __global__ void scale(int Count, const float *In, float *Out) {
  if (const int I = threadIndex(); I < Count)
    Out[I] = 2 * In[I];
}

extern "C" __global__ void reverse(float *Data) {
  const float Own = Data[threadIdx.x];
  __syncthreads();
  Data[63 - threadIdx.x] = Own;
}

int main() {
  auto *In = buffer<float>(1000);
  auto *Out = buffer<float>(1000);
  scale<<<4, 256>>>(1000, In, Out);
  launched("scale");
  reverse<<<1, 64>>>(Out);
  launched("reverse");
}
