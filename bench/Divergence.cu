// Branches whose divergence depends on data, to compare with Nsight Compute.

__global__ void walk(unsigned *Out) {
  unsigned Value = ((blockIdx.x * blockDim.x) + threadIdx.x + 1) * 2654435761U;
  const unsigned Steps = (Value >> 20) % 23;
  for (unsigned Step = 0; Step < Steps; ++Step) {
    Value = (Value * 1664525) + 1013904223;
    if (Value >> 27 == 0)
      atomicAdd(Out, 1);
    if (Value >> 31 == 0)
      atomicAdd(Out + 1, Value);
  }
  if (blockIdx.x % 3 == 0)
    atomicAdd(Out + 2, Value);
}

int main() {
  unsigned *Out = nullptr;
  cudaMalloc(&Out, 3 * sizeof(unsigned));
  walk<<<500, 200>>>(Out);
  return cudaDeviceSynchronize();
}
