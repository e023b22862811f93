// RUN: %scratch && %use-device && warpheat %clang -O2 %s %cudart -o app && ./app

#include "Test.h"

#include <thread>

__global__ void await(volatile int *Started, const volatile int *Released) {
  *Started = 1;
  while (*Released == 0) {
  }
}

int main() {
  int *Started = nullptr, *Released = nullptr;
  cudaStream_t Beside = nullptr;
  EXPECT(cudaMallocHost(&Started, sizeof(int)) == cudaSuccess);
  EXPECT(cudaMalloc(&Released, sizeof(int)) == cudaSuccess);
  *Started = 0;
  EXPECT(cudaMemset(Released, 0, sizeof(int)) == cudaSuccess);
  EXPECT(cudaStreamCreateWithFlags(&Beside, cudaStreamNonBlocking) ==
         cudaSuccess);
  std::thread Releaser([&] {
    while (*static_cast<volatile int *>(Started) == 0)
      std::this_thread::yield();
    cudaMemcpyAsync(Released, Started, sizeof(int), cudaMemcpyHostToDevice,
                    Beside);
  });
  await<<<1, 1>>>(Started, Released);
  finish();
  Releaser.join();
}
