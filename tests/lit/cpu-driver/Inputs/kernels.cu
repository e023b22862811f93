// Device code for programs that load it through the driver.

__device__ int Bias = 5;

extern "C" __global__ void add(int *Data, int Amount) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  Data[(blockIdx.x * blockDim.x) + threadIdx.x] += Amount + Bias;
}

extern "C" __global__ void twice(int *Data) {
  Data[(blockIdx.x * blockDim.x) + threadIdx.x] *= 2;
}
