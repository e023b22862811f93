// Y += A * X, repeated, for a sparse CSR matrix whose row lengths have a long
// tail. SIZE is the number of rows and of columns.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Rounds = 50;

__global__ void spmv(int Rows, const int *RowStart, const int *Columns,
                     const float *Values, const float *X, float *Y) {
  int Row = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row >= Rows)
    return;
  float Sum = 0;
  for (int I = RowStart[Row]; I < RowStart[Row + 1]; ++I)
    Sum += Values[I] * X[Columns[I]];
  Y[Row] += Sum;
}

static int randomRowLength(Random &Rng) {
  int Percentile = Rng.below(100);
  if (Percentile < 90)
    return Rng.below(16);
  if (Percentile < 99)
    return 16 + Rng.below(32);
  return 48 + Rng.below(208);
}

int main(int Argc, char **Argv) {
  int Rows = parseSize(Argc, Argv, 1 << 19, 1 << 25);
  Random Rng(2);
  std::vector<int> RowStart(Rows + 1);
  for (int Row = 0; Row < Rows; ++Row)
    RowStart[Row + 1] = RowStart[Row] + std::min(randomRowLength(Rng), Rows);
  // One column from each of a row's equal bands keeps them sorted and distinct.
  std::vector<int> Columns(RowStart[Rows]);
  for (int Row = 0; Row < Rows; ++Row) {
    int Length = RowStart[Row + 1] - RowStart[Row];
    int Band = Rows / std::max(Length, 1);
    for (int I = 0; I < Length; ++I)
      Columns[RowStart[Row] + I] = I * Band + Rng.below(Band);
  }
  std::vector<float> Values = Rng.uniformVector(Columns.size(), -1, 1);
  std::vector<float> X = Rng.uniformVector(Rows, -1, 1);

  DeviceBuffer<int> DevRowStart(RowStart), DevColumns(Columns);
  DeviceBuffer<float> DevValues(Values), DevX(X), DevY(Rows);
  for (int Round = 0; Round < Rounds; ++Round) {
    spmv<<<divideUp(Rows, BlockSize), BlockSize>>>(
        Rows, DevRowStart.data(), DevColumns.data(), DevValues.data(),
        DevX.data(), DevY.data());
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<float> Y = DevY.download();
  Verdict Check;
  for (int Row = 0; Row < Rows; ++Row) {
    double Sum = 0, Magnitude = 0;
    for (int I = RowStart[Row]; I < RowStart[Row + 1]; ++I) {
      double Term = static_cast<double>(Values[I]) * X[Columns[I]];
      Sum += Term;
      Magnitude += std::fabs(Term);
    }
    Check.expectNear("Y", Row, Y[Row], Rounds * Sum, 1e-5 * Rounds * Magnitude);
  }
  return Check.finish();
}
