// ptxas multiplies an atomic's operand by the number of active lanes if it
// thinks that all have the same, as it does of a warp's sum. On a GPU that
// miscounts the virtual functions of bench/workloads/pathtracer.cu.

// DEFINE: %{ir} = %clang -O3 -fprofile-generate-gpu %s %device-ptx -emit-llvm | FileCheck %s
// RUN: warpheat %{ir}
// RUN: warpheat --counter-update=warp-atomics %{ir}

// CHECK: lanemask.lt()
// CHECK: %[[ZERO:[0-9]+]] = lshr i32 %{{[0-9]+}}, 31
// CHECK: %[[AMOUNT:[0-9]+]] = or {{.*}}%[[ZERO]]
// CHECK: %[[WIDE:[0-9]+]] = zext {{.*}}%[[AMOUNT]]
// CHECK: atomicrmw add {{.*}}, i64 %[[WIDE]]
__device__ int one() { return 1; }
