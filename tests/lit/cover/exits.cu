// Threads that exit in a callee are not counted in the lines after the call.
//
// REQUIRES: nvcc
// RUN: %scratch && %use-device
// RUN: warpheat cover --lcov out.info --run ./app -- %nvcc %s -o app
// RUN: FileCheck %s --match-full-lines < out.info
// RUN: warpheat cover --lcov out.info --run ./app -- %clang -O2 %s %cudart -o app
// RUN: FileCheck %s --match-full-lines < out.info

__device__ void leaveIf(bool Leaves) {
  if (Leaves)
    asm volatile("exit;");
}

// Of 8 threads, 3 leave here.
__device__ void keepFive(int *Out) {
  // CHECK: DA:[[@LINE+1]],8
  leaveIf(threadIdx.x >= 5);
  // CHECK-NEXT: DA:[[@LINE+1]],5
  *Out = 1;
}

__global__ void kernel(int *Out) {
  // CHECK: DA:[[@LINE+1]],8
  keepFive(Out);
  // CHECK-NEXT: DA:[[@LINE+1]],5
  leaveIf(true);
  // CHECK-NEXT: DA:[[@LINE+1]],0
  *Out = 2;
}

int main() {
  int *Out = nullptr;
  cudaMalloc(&Out, sizeof(int));
  kernel<<<1, 8>>>(Out);
  return cudaDeviceSynchronize();
}
