// In a twin nothing can be fused, in callees too, and floats are summed as
// integers. The generic kernel beside it stays as it is, and takes each launch.
//
// REQUIRES: cuda || wave64
// RUN: %scratch
// RUN: %tune-on-cpu ./app -- %clang -O2 %s %cudart -o app
// DEFINE: %{twins} = WARPHEAT_BUILD_JOB=$(write-job variants=twins) warpheat
// RUN: %{twins} --device cpu %clang -O2 -fprofile-use-gpu=app.heat %s %cudart -o twins
// RUN: WARPHEAT_LOG=launches ./twins 2>&1 | grep 'dot -> generic'
//
// The generic kernel and its callee have two fused operations and one float
// atomic. Its twin, the winner's and the backup's each add an integer atomic,
// and nothing else of the kind.
// RUN: %if cuda %{ %{twins} %clang -O2 -fprofile-use-gpu=app.heat %s %device-ptx > code \
// RUN:   && grep 'fma\.rn' code | count 2 && grep 'atom.*f32' code | count 1 \
// RUN:   && grep 'atom.*add.u32' code | count 3 %}
// RUN: %if wave64 %{ %{twins} %clang -O2 -fprofile-use-gpu=app.heat %s %device-ptx > code \
// RUN:   && grep 'v_fma' code | count 2 && grep 'global_atomic_add ' code | count 3 %}
//
// ptxas is what fuses in nvcc's code, unless an instruction names its rounding.
// RUN: %if nvcc %{ %tune-on-cpu ./app -o nvcc.heat -- %nvcc %s -o app \
// RUN:   && %{twins} %nvcc -fprofile-use=nvcc.heat -keep -c %s \
// RUN:   && sed -n '/__warpheat_/,$p' twins.ptx > grafted && grep 'mul\.rn\.f32' grafted \
// RUN:   && not grep -E '(add|sub|mul)\.f32' grafted && grep 'red.global.add.u32' grafted | count 3 %}

#include "Test.h"

static __device__ __noinline__ float scaled(float X, float Factor) {
  return (X * Factor) + X;
}

extern "C" __global__ void dot(float *Total, const float *In, float Factor) {
  const float X = In[(blockIdx.x * blockDim.x) + threadIdx.x] + 1;
  atomicAdd(Total, ((X * X) + Factor) * scaled(X, Factor));
}

int main() {
  std::fputs("launching dot\n", stderr);
  dot<<<4, 64>>>(shared<float>(1), shared<float>(256), 3);
  finish();
}
