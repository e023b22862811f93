#include "Launches.h"

extern "C" __global__ void scale(int Count, const float *In, float *Out) {
  if (const int I = threadIndex(); I < Count)
    Out[I] = 2 * In[I];
}

extern "C" __global__ void reverse(float *Data) {
  const float Value = Data[threadIdx.x];
  __syncthreads();
  Data[63 - threadIdx.x] = Value;
}

int main() {
  auto *In = buffer<float>(50000);
  auto *Out = buffer<float>(50000);
  scale<<<200, 256>>>(50000, In, Out);
  launched("scale");
  reverse<<<1, 64>>>(Out);
  launched("reverse");
}
