// The two halves of a module that the driver links.

__device__ int twice(int Value);

#ifdef CALLEE
__device__ int twice(int Value) { return 2 * Value; }
#else
extern "C" __global__ void fetch(int *Out, cudaTextureObject_t Texture) {
  const auto Column = static_cast<float>(threadIdx.x);
  Out[threadIdx.x] = twice(static_cast<int>(tex2D<float>(Texture, Column, 1)));
}
#endif
