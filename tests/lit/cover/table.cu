// REQUIRES: cuda || wave64
// RUN: %scratch
// DEFINE: %{compile} = %clang -O2 %s %cudart -o app
// RUN: warpheat cover --run ./app -- %{compile} 2>&1 | FileCheck %s --check-prefixes=CHECK,%if gpu %{GPU%} %else %{CPU%}
// RUN: ls | count 0
// GPU: run on a GPU
// CPU: warpheat: using the CPU device, since there is no GPU
// CPU: run on the CPU device

// A failing run still gives the table, and an earlier build is put back.
// RUN: echo earlier > app && touch -d yesterday app
// RUN: CUDA_VISIBLE_DEVICES= not warpheat cover --run './app; rm app; exit 3' -- %{compile} 2>&1 | FileCheck %s --check-prefixes=CHECK,CPU,FAILED
// RUN: grep -x earlier app && find app -mmin +60 | count 1

// A GPU's counts cannot be read after an illegal address. With CUDA, the CPU
// device still has the four lines of `used`.
// RUN: %if gpu || hip %{not%} warpheat cover --run './app trap' -- %{compile} 2>&1 | FileCheck %s --check-prefix=%if gpu || hip %{LOST --implicit-check-not=table.cu%} %else %{KEPT%}
// KEPT: table.cu 4/10
// LOST: device counts were lost
// LOST: there is no table

// RUN: not warpheat cover --run true -- %{compile} 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE: table.cu 0/10 0.0% 0/6 0.0% 0/3 0.0% 0/2 0.0%
// IDLE: the run left no device counts
// RUN: mkfifo pipe && not warpheat cover --run true -- %{compile} -o pipe 2>&1 | grep 'pipe is not a file' && test -p pipe
// RUN: CUDA_VISIBLE_DEVICES= not warpheat cover --device gpu --run ./app -- %{compile} 2>&1 | grep 'no GPU'

// Of 5 + 1 + 4 lines, the first return and the unused kernel do not run. The
// template counts once, and its branch goes one way. The regions are the three
// bodies, the condition, and each return.
// CHECK: table.cu 8/10 80.0% 4/6 66.6% 2/3 66.6% 1/2 50.0% [[@LINE+7]], [[@LINE+11]]
// CHECK: Kernels that were never launched:
// CHECK-NEXT: unused {{.*}}table.cu:[[@LINE+9]]
// CHECK-NOT: {{^ *}}used
// FAILED: `./app; rm app; exit 3` exited with status 3
template <typename T> __device__ T magnitude(T Value) {
  if (Value < 0)
    return -Value;
  return Value;
}

__global__ void unused() {}

__global__ void used(int *Value) {
  *Value = magnitude(*Value);
  magnitude(0.5 * *Value);
}

int main(int Count, char ** /*Words*/) {
  int *Value = nullptr;
  if (Count == 1 && cudaMallocManaged(&Value, sizeof(int)) == cudaSuccess)
    *Value = 1;
  used<<<1, 1>>>(Value);
  cudaDeviceSynchronize();
}
