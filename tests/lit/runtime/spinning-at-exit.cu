// A program may exit while a kernel spins. Counters must not make that hang.
//
// REQUIRES: gpu, cuda
// RUN: %scratch && warpheat %clang -O2 -fprofile-generate-gpu %s %cudart -o app
// RUN: timeout 60 ./app 2> messages && grep 'device counts were lost: .* a kernel is still running' messages

#include "Test.h"

__global__ void serve(const volatile int *Stop) {
  while (*Stop == 0) {
  }
}

int main() {
  cudaStream_t Beside = nullptr;
  cudaStreamCreateWithFlags(&Beside, cudaStreamNonBlocking);
  serve<<<1, 1, 0, Beside>>>(shared<int>(1));
}
