// Leapfrog steps of a vibrating string, whose arrays are pieces of one
// allocation, as a pool allocator gives them out.
// SIZE is the number of points.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Steps = 50;
constexpr float Stiffness = 0.25f;
constexpr float TimeStep = 0.5f;

__global__ void accelerate(int N, const float *Height, float *Speed) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I > 0 && I < N - 1)
    Speed[I] += Stiffness * (Height[I - 1] - 2 * Height[I] + Height[I + 1]);
}

__global__ void advance(int N, const float *Speed, float *Height) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Height[I] += TimeStep * Speed[I];
}

int main(int Argc, char **Argv) {
  int N = parseSize(Argc, Argv, 1 << 22, 1 << 28);
  const size_t Piece = size_t{64} * divideUp(N, 64);
  std::vector<float> Want = Random(1).uniformVector(2 * Piece, -1, 1);

  DeviceBuffer<float> Pool(Want);
  float *Height = Pool.data();
  float *Speed = Pool.data() + Piece;
  for (int Step = 0; Step < Steps; ++Step) {
    accelerate<<<divideUp(N, BlockSize), BlockSize>>>(N, Height, Speed);
    advance<<<divideUp(N, BlockSize), BlockSize>>>(N, Speed, Height);
    CUDA_CHECK(cudaGetLastError());
    for (int I = 1; I < N - 1; ++I)
      Want[Piece + I] += Stiffness * (Want[I - 1] - 2 * Want[I] + Want[I + 1]);
    for (int I = 0; I < N; ++I)
      Want[I] += TimeStep * Want[Piece + I];
  }

  std::vector<float> Got = Pool.download();
  Verdict Check;
  for (int I = 0; I < N; ++I)
    Check.expectNear("Height", I, Got[I], Want[I], 1e-3);
  return Check.finish();
}
