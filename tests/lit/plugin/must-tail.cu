// RUN: warpheat %clang -O2 -fprofile-generate-gpu %s %device-ptx -emit-llvm | opt -passes=verify -disable-output

__device__ int next(int Value);

__device__ int first(int Value) {
  if (Value > 3)
    return 0;
  [[clang::musttail]] return next(Value);
}
