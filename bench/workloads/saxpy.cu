// Y = A * X + Y, repeated, with one element per thread.
// SIZE is the length of the vectors.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Rounds = 100;

__global__ void saxpy(int N, float A, const float *X, float *Y) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Y[I] = A * X[I] + Y[I];
}

int main(int Argc, char **Argv) {
  int N = parseSize(Argc, Argv, 1 << 23, 1 << 28);
  const float A = 0.03f;
  Random Rng(1);
  std::vector<float> X = Rng.uniformVector(N, -1, 1);
  std::vector<float> Y = Rng.uniformVector(N, -1, 1);

  DeviceBuffer<float> DevX(X), DevY(Y);
  for (int Round = 0; Round < Rounds; ++Round) {
    saxpy<<<divideUp(N, BlockSize), BlockSize>>>(N, A, DevX.data(),
                                                 DevY.data());
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<float> Got = DevY.download();
  Verdict Check;
  for (int I = 0; I < N; ++I)
    Check.expectNear("Y", I, Got[I],
                     static_cast<double>(A) * Rounds * X[I] + Y[I], 5e-5);
  return Check.finish();
}
