// A feature that the CPU device lacks does no harm until it is reached.

// RUN: %scratch && warpheat --device cpu %clang-any-arch --offload-arch=sm_80 -O2 %s %cudart -o app
// RUN: ./app - 2>&1 | count 0
// RUN: not ./app p 2>&1 | FileCheck %s --check-prefix=PTX
// RUN: not ./app t 2>&1 | FileCheck %s --check-prefix=TEXTURE
// RUN: not ./app l 2>&1 | FileCheck %s --check-prefix=LIBRARY
// RUN: ./app c 2>&1 | FileCheck %s --check-prefix=CALL

#include "Test.h"

extern "C" int
cufftCreate(void **Handle); // NOLINT(readability-identifier-naming)

__global__ void reach(char Step, float *Out) {
  // PTX: unsupported.cu:[[@LINE+3]]: the CPU device does not support the PTX instruction pmevent
  // PTX-NEXT: in kernel reach(char, float*), block (0,0,0), thread (5,0,0)
  if (Step == 'p' && threadIdx.x == 5)
    asm volatile("pmevent 1;");
  // TEXTURE: unsupported.cu:[[@LINE+2]]: tex.1d{{.*}} was given 1, which is not a texture object
  if (Step == 't')
    *Out = tex1Dfetch<float>(1, 0);
}

int main(int /*Count*/, char **Words) {
  const char Step = Words[1][0];
  reach<<<1, 32>>>(Step, shared<float>(256));
  finish();
  void *Handle = nullptr;
  // LIBRARY: unsupported.cu:[[@LINE+2]]: the CPU device does not support cufftCreate
  if (Step == 'l')
    cufftCreate(&Handle);
  // CALL: unsupported.cu:[[@LINE+2]]: the CPU device does not support cudaDestroyExternalMemory
  if (Step == 'c')
    EXPECT(cudaDestroyExternalMemory(nullptr) == cudaErrorNotSupported);
}
