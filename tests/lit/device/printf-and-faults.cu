// RUN: %scratch && %use-device && warpheat %clang -O2 %s %cudart -o app
// RUN: ./app p | FileCheck %s --check-prefix=PRINT
// RUN: ./app a 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: ./app n | FileCheck %s --check-prefix=NULL
// RUN: ./app t | FileCheck %s --check-prefix=TRAP

#include "Test.h"

#include <cassert>

// PRINT: [  -7|2.50|ff|12345678901|abc|x|%]
// PRINT: cudaSuccess, then cudaSuccess
// NULL: cudaErrorIllegalAddress, then cudaErrorIllegalAddress
// TRAP: cudaErrorLaunchFailure, then cudaErrorLaunchFailure
__global__ void act(char Step, int *Nowhere) {
  if (Step == 'p')
    printf("[%4d|%.2f|%x|%lld|%s|%c|%%]\n", -7, 2.5F, 255, 12345678901LL, "abc",
           'x');
  // ASSERT: printf-and-faults.cu:[[@LINE+2]]: {{.*}}act{{.*}}: block: [0,0,0], thread: [0,0,0] Assertion `Step != 'a'` failed.
  // ASSERT: cudaErrorAssert, then cudaErrorAssert
  assert(Step != 'a');
  if (Step == 'n')
    *Nowhere = 1;
  if (Step == 't')
    __trap();
}

// PRINT: a0 a1 b0 b1
__global__ void takeTurns() {
  printf("a%u ", threadIdx.x);
  printf("b%u ", threadIdx.x);
}

int main(int /*Count*/, char **Words) {
  act<<<1, 1>>>(Words[1][0], nullptr);
  const cudaError_t First = cudaDeviceSynchronize();
  void *Memory = nullptr;
  std::printf("%s, then %s\n", cudaGetErrorName(First),
              cudaGetErrorName(cudaMalloc(&Memory, 1)));
  takeTurns<<<1, 2>>>();
  cudaDeviceSynchronize();
}
