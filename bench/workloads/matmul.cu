// C += A * B, repeated, with shared-memory tiles.
// SIZE is the number of rows and of columns of each matrix.

#include "Workload.h"

constexpr int TileSize = 16;
constexpr int Rounds = 4;

/// Row-major: A is M by K, B is K by N, and C is M by N.
__global__ void matmul(const float *A, const float *B, float *C, int M, int N,
                       int K) {
  __shared__ float TileA[TileSize][TileSize];
  __shared__ float TileB[TileSize][TileSize];
  int X = threadIdx.x, Y = threadIdx.y;
  int Row = blockIdx.y * TileSize + Y;
  int Column = blockIdx.x * TileSize + X;
  float Sum = 0;
  for (int Base = 0; Base < K; Base += TileSize) {
    TileA[Y][X] = Row < M && Base + X < K ? A[Row * K + Base + X] : 0;
    TileB[Y][X] = Base + Y < K && Column < N ? B[(Base + Y) * N + Column] : 0;
    __syncthreads();
    for (int I = 0; I < TileSize; ++I)
      Sum += TileA[Y][I] * TileB[I][X];
    __syncthreads();
  }
  if (Row < M && Column < N)
    C[Row * N + Column] += Sum;
}

static std::vector<double> multiply(const std::vector<float> &Matrix,
                                    const std::vector<double> &Vector) {
  size_t N = Vector.size();
  std::vector<double> Product(N);
  for (size_t Row = 0; Row < N; ++Row)
    for (size_t I = 0; I < N; ++I)
      Product[Row] += Matrix[Row * N + I] * Vector[I];
  return Product;
}

int main(int Argc, char **Argv) {
  int N = parseSize(Argc, Argv, 2048, 16384);
  Random Rng(13);
  std::vector<float> A = Rng.uniformVector(N * N, -1, 1);
  std::vector<float> B = Rng.uniformVector(N * N, -1, 1);

  DeviceBuffer<float> DevA(A), DevB(B), DevC(N * N);
  dim3 Block(TileSize, TileSize);
  dim3 Grid(divideUp(N, TileSize), divideUp(N, TileSize));
  for (int Round = 0; Round < Rounds; ++Round) {
    matmul<<<Grid, Block>>>(DevA.data(), DevB.data(), DevC.data(), N, N, N);
    CUDA_CHECK(cudaGetLastError());
  }

  // Freivalds' check covers every element in quadratic time: C * V must equal
  // A * (B * V) for a random V.
  std::vector<double> V(N);
  for (double &Element : V)
    Element = Rng.uniform(1, 2);
  std::vector<double> Got = multiply(DevC.download(), V);
  std::vector<double> Want = multiply(A, multiply(B, V));
  // Rounding errors add up as a random walk, over N terms and then N columns.
  double Tolerance = 2e-7 * Rounds * N * std::sqrt(N) + 1e-4;
  Verdict Check;
  for (int Row = 0; Row < N; ++Row)
    Check.expectNear("(C * V)", Row, Got[Row], Rounds * Want[Row], Tolerance);
  return Check.finish();
}
