// The kernels that loads-kernels.cpp loads.

#ifndef EXTRA
#define EXTRA 0
#endif

__constant__ int Step = 2;
__device__ int Total;

static __device__ unsigned me() {
  return (blockIdx.x * blockDim.x) + threadIdx.x;
}

extern "C" __global__ void scale(const int *In, int *Out, int Factor) {
  Out[me()] = (In[me()] * Factor) + EXTRA;
}

extern "C" __global__ void shift(const int *In, int *Out, int Amount) {
  Out[me()] = In[me()] + Amount;
}

extern "C" __global__ void waits(const volatile int *Flags) {
  while (Flags[1] == 0) {
  }
}

extern "C" __global__ void tally(const int *In) {
  atomicAdd(&Total, In[me()] * Step);
}

/// This kernel may start while the previous one is still writing In.
extern "C" __global__ void follow(const int *In, int *Out, int Factor) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  Out[me()] = In[me()] * Factor;
}
