// What the driver reports about a kernel decides whether its variants may run.
//
// REQUIRES: gpu, cuda, nvcc
// RUN: %scratch
// RUN: warpheat %nvcc -fprofile-generate %s -o app && ./app train && warpheat merge . -o app.heat
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 warpheat %nvcc -fprofile-use=app.heat %s -o app
// RUN: set -o pipefail && export WARPHEAT_LOG=launches WARPHEAT_DEBUG_CANDIDATE=1
//
// A kernel that another waits for is loaded beforehand. If Warpheat sees that
// call, it loads the variants then; if not, it does without them.
// RUN: ./app attribute 2>&1 | grep 'release -> variant'
// RUN: ./app occupancy 2>&1 | grep 'release -> variant'
// RUN: ./app unseen 2>&1 | grep 'release -> generic'
// RUN: CUDA_MODULE_LOADING=EAGER ./app unseen 2>&1 | grep 'release -> variant'
//
// A cluster size applies from the moment that the driver is given it.
// RUN: test %arch-number -lt 90 || ./app cluster 2>&1 | FileCheck %s --check-prefix=CLUSTER
// CLUSTER: release -> variant
// CLUSTER: release -> generic
//
// No candidate lowers the occupancy of blocks that wait for each other.
// RUN: for number in $(seq 16); do WARPHEAT_DEBUG_CANDIDATE=$number ./app full 2>&1 || exit; done > full
// RUN: grep 'meet -> variant' full && grep 'meet -> generic' full

#include "Test.h"

#include <cuda.h>
#include <string>

/// Gives up after about a second, so that a failure does not hang the GPU.
static __device__ bool awaits(const volatile int *Count, int Wanted) {
  const long long Start = clock64();
  while (*Count < Wanted && clock64() - Start < 2000000000) {
  }
  return *Count >= Wanted;
}

__global__ void wait(int *Flags) { Flags[1] = awaits(Flags, 1); }

__global__ void release(int *Flags, unsigned Count) {
  if (blockIdx.x * blockDim.x + threadIdx.x < Count)
    atomicMax(Flags, 1);
}

/// Its loop takes many registers once it is unrolled.
__global__ void __launch_bounds__(256, 8)
    meet(const float *In, float *Out, int Length, int *Flags) {
  const int Me = (blockIdx.x * blockDim.x) + threadIdx.x;
  const size_t Stride = gridDim.x * blockDim.x;
  float Sum = 0;
  for (int I = 0; I < Length; ++I)
    Sum = (Sum * 0.5F) +
          (In[(I * Stride) + Me] * In[((I + Length) * Stride) + Me]);
  Out[Me] = Sum;
  if (threadIdx.x == 0) {
    atomicAdd(Flags, 1);
    if (!awaits(Flags, gridDim.x))
      Flags[1] = 1;
  }
}

static int *newFlags() {
  int *Flags = nullptr;
  cudaMalloc(&Flags, 2 * sizeof(int));
  cudaMemset(Flags, 0, 2 * sizeof(int));
  finish();
  return Flags;
}

static int second(const int *Flags) {
  int Value = -1;
  finish();
  cudaMemcpy(&Value, Flags + 1, sizeof(int), cudaMemcpyDeviceToHost);
  return Value;
}

static void fillGpu(bool Trains) {
  constexpr int Length = 64;
  int PerProcessor = 0;
  int Processors = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&PerProcessor, meet, 256, 0);
  cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0);
  const int Blocks = Trains ? 8 : PerProcessor * Processors;
  int *Flags = newFlags();
  meet<<<Blocks, 256>>>(shared<float>(Blocks * 256 * 2 * Length),
                        shared<float>(Blocks * 256), Length, Flags);
  EXPECT(second(Flags) == 0);
}

static void setClusterThroughDriver(cudaFunction_t Kernel) {
  void *Set = nullptr;
  cudaGetDriverEntryPointByVersion("cuFuncSetAttribute", &Set, 12000, 0,
                                   nullptr);
  for (const auto Axis : {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                          CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                          CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH})
    EXPECT(reinterpret_cast<decltype(&cuFuncSetAttribute)>(Set)(
               Kernel, Axis,
               Axis == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH ? 2 : 1) == 0);
}

int main(int /*Count*/, char **Words) {
  const std::string How = Words[1];
  if (How == "train" || How == "full")
    fillGpu(How == "train");
  int *Flags = newFlags();
  int Blocks = 0;
  cudaFunction_t Handle = nullptr;
  if (How == "attribute")
    cudaFuncSetAttribute(release, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         64);
  else if (How == "occupancy")
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, release, 128, 0);
  else if (How != "unseen")
    release<<<8, 128>>>(newFlags(), 100);
  cudaGetFuncBySymbol(&Handle, reinterpret_cast<const void *>(release));
  if (How == "cluster")
    setClusterThroughDriver(Handle);

  cudaStream_t Streams[2];
  for (cudaStream_t &Each : Streams)
    cudaStreamCreateWithFlags(&Each, cudaStreamNonBlocking);
  wait<<<1, 1, 0, Streams[0]>>>(Flags);
  release<<<8, 128, 0, Streams[1]>>>(Flags, 100);
  EXPECT(second(Flags) == 1);
}
