// RUN: %scratch && %use-device
// RUN: warpheat %clang -O2 %s %cudart -o app && ./app
// RUN: warpheat %clang -O0 -fgpu-default-stream=per-thread %s %cudart-static -o app && ./app

#include "Test.h"

#include <cstring>
#include <thread>

#define OK(Call) EXPECT((Call) == cudaSuccess)
#define FAILS(Call, Error)                                                     \
  EXPECT((Call) == (Error) && cudaGetLastError() == (Error))

__device__ int Variable = 5;

__global__ void __launch_bounds__(128) bump(int *Data) {
  __shared__ int Staged[128];
  Staged[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Staged[blockDim.x - 1 - threadIdx.x] + 1;
}

static void checkMemory() {
  char *Rows = nullptr;
  size_t Pitch = 0;
  char Text[] = "abcdef";
  OK(cudaMallocPitch(&Rows, &Pitch, 3, 2));
  OK(cudaMemcpy2D(Rows, Pitch, Text, 3, 3, 2, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(Rows + 1, Pitch, '-', 1, 2));
  OK(cudaMemcpy2D(Text, 3, Rows, Pitch, 3, 2, cudaMemcpyDefault));
  EXPECT(std::strcmp(Text, "a-cd-f") == 0 && Pitch % 256 == 0);

  cudaPointerAttributes Of;
  OK(cudaPointerGetAttributes(&Of, Rows + 1));
  EXPECT(Of.type == cudaMemoryTypeDevice && Of.device == 0 && !Of.hostPointer);
  FAILS(cudaMemset(Rows, 0, 1 << 30), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(nullptr, Text, 1, cudaMemcpyHostToDevice),
        cudaErrorInvalidValue);
  OK(cudaFree(Rows));
  FAILS(cudaFree(Rows), cudaErrorInvalidValue);
  FAILS(cudaMalloc(&Rows, size_t{1} << 50), cudaErrorMemoryAllocation);
  FAILS(cudaMemcpyToSymbol(Variable, Text, 5), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(Text, Text, 1), cudaErrorInvalidSymbol);
}

static void checkStreams() {
  cudaStream_t Stream = nullptr;
  cudaEvent_t Start = nullptr, End = nullptr;
  int *Data = nullptr, *Pinned = nullptr;
  OK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  OK(cudaEventCreate(&Start));
  OK(cudaEventCreate(&End));
  OK(cudaMallocHost(&Pinned, sizeof(int)));
  OK(cudaMallocAsync(&Data, sizeof(int), Stream));
  OK(cudaMemsetAsync(Data, 0, sizeof(int), Stream));
  OK(cudaEventRecord(Start, Stream));
  bump<<<1, 1, 0, Stream>>>(Data);
  const cudaLaunchConfig_t Config = {1, 1, 0, Stream, nullptr, 0};
  OK(cudaLaunchKernelEx(&Config, bump, Data));
  OK(cudaMemcpyAsync(Pinned, Data, sizeof(int), cudaMemcpyDeviceToHost,
                     Stream));
  OK(cudaLaunchHostFunc(
      Stream, [](void *At) { *static_cast<int *>(At) *= 10; }, Pinned));
  OK(cudaEventRecord(End, Stream));
  OK(cudaEventSynchronize(End));
  float Milliseconds = -1;
  OK(cudaEventElapsedTime(&Milliseconds, Start, End));
  EXPECT(*Pinned == 20 && Milliseconds >= 0);
  OK(cudaFreeAsync(Data, Stream));
  OK(cudaStreamDestroy(Stream));
}

static void checkLaunches() {
  cudaFuncAttributes Of;
  OK(cudaFuncGetAttributes(&Of, bump));
  EXPECT(Of.maxThreadsPerBlock == 128 && Of.sharedSizeBytes == 512);
  cudaDeviceProp Device;
  int Blocks = 0, Width = 0;
  OK(cudaGetDeviceProperties(&Device, 0));
  OK(cudaDeviceGetAttribute(&Width, cudaDevAttrWarpSize, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, bump, 128, 0));
  EXPECT(Width == 32 && Blocks * 128 == Device.maxThreadsPerMultiProcessor);
  FAILS(cudaSetDevice(99), cudaErrorInvalidDevice);

  bump<<<0, 1>>>(nullptr);
  EXPECT(cudaGetLastError() == (CUDART_VERSION < 13000
                                    ? cudaErrorInvalidConfiguration
                                    : cudaErrorInvalidValue));
  bump<<<1, 1, 48 << 10>>>(nullptr);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  bump<<<1, 129>>>(nullptr);
  std::thread([] { OK(cudaPeekAtLastError()); }).join();
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}

int main() {
  checkMemory();
  checkStreams();
  checkLaunches();
  finish();

  int Value = 6;
  OK(cudaMemcpyToSymbol(Variable, &Value, sizeof(Value)));
  OK(cudaDeviceReset());
  OK(cudaMemcpyFromSymbol(&Value, Variable, sizeof(Value)));
  EXPECT(Value == 5);
}
