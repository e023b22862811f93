// Two files share one template kernel, for two architectures, and a third, with
// no device code, resets the GPU. Their counts land in one file.

// RUN: %scratch && %use-device
// DEFINE: %{compile} = warpheat %clang --offload-arch=sm_75 -O2 -fprofile-instr-generate-gpu
// RUN: %{compile} -c %s -o main.o && %{compile} -c -DOTHER %s -o other.o
// RUN: echo 'extern "C" int cudaDeviceReset(); void reset() { cudaDeviceReset(); }' > reset.cpp
// RUN: warpheat %host-clang -fprofile-instr-generate-gpu -c reset.cpp

// The link needs no launcher, with any linker, and keeps one runtime.
// RUN: for linker in bfd gold lld; do %host-clang -fuse-ld=$linker main.o other.o reset.o %cudart -o app && nm app | grep ' b .*WaitingProcess' | count 1 || exit 1; done
// RUN: ./app && llvm-profdata merge --text --function=fill %arch.default.profraw -o - | FileCheck %s

#include "Test.h"

// 40 threads from one file and 2 from the other.
// CHECK: Counter Values:
// CHECK-NEXT: {{^}}42{{$}}
template <typename T> __global__ void fill(T *Out) { Out[threadIdx.x] = 1; }

void other();
void reset();

#ifdef OTHER
void other() { fill<<<1, 2>>>(shared<int>(2)); }
#else
int main() {
  fill<<<1, 40>>>(shared<int>(40));
  other();
  finish();
  reset();
}
#endif
