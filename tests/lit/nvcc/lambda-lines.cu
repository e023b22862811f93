// A kernel that was made for a lambda is named by the lambda's function and
// line. With nvcc, that is the first line of the lambda that has code.
//
// REQUIRES: nvcc
// RUN: %scratch && %use-device
// RUN: warpheat --heat %nvcc --extended-lambda -fprofile-generate=raw %s -o app
// RUN: ./app && warpheat merge raw -o app.heat
// RUN: warpheat show app.heat | sed '1,/^Launch facts/d' | FileCheck %s -D#LATER=1
//
// Clang knows the line on which the lambda starts.
// RUN: warpheat --heat %clang -O2 -fprofile-generate=clang %s %cudart -o app
// RUN: ./app && warpheat merge clang -o clang.heat
// RUN: warpheat show clang.heat | sed '1,/^Launch facts/d' | FileCheck %s -D#LATER=0

template <typename Lambda> __global__ void each(Lambda Body) {
  Body(static_cast<int>(threadIdx.x));
}

template <typename Lambda> void eachPair(Lambda Body) {
  each<<<1, 64>>>([=] __device__(int I) { Body(I / 8, I % 8); });
}

static __device__ int square(int X) { return X * X; }

static void step(int *Data) {
  // CHECK-DAG: each<step, line [[#@LINE+1]]>
  each<<<1, 64>>>([=] __host__ __device__(int I) { Data[I] = I; });
  // CHECK-DAG: each<step, line [[#@LINE+1+LATER]]>
  each<<<1, 64>>>([=] __device__(int I) {
    const int Square = square(Data[I]);
    Data[I] += Square;
  });
  // CHECK-DAG: each<step, line [[#@LINE+1]]>
  eachPair([=] __device__(int Row, int Column) { Data[Row * 8 + Column] = 1; });
}

namespace {
template <typename T> struct Solver {
  T *Data;

  void solve() const {
    T *Items = Data;
    // CHECK-DAG: each<solve, line [[#@LINE+1]]>
    each<<<1, 64>>>([=] __device__(auto I) { Items[I] *= 2; });
  }
};
} // namespace

int main() {
  int *Data = nullptr;
  cudaMalloc(&Data, 64 * sizeof(int));
  step(Data);
  Solver<int>{Data}.solve();
  // CHECK-DAG: each<main, line [[#@LINE+1]]>
  each<<<1, 64>>>([=] __device__(int I) { Data[I] -= 1; });
  return cudaDeviceSynchronize();
}
