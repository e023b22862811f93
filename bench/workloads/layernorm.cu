// Layer normalization, repeated: a warp per row, reducing with shuffles.
// SIZE is the number of rows, each of 768 features.

#include "Workload.h"

constexpr int WarpSize = 32;
constexpr int RowsPerBlock = 4;
constexpr int Features = 768;
constexpr int Rounds = 64;
constexpr float Epsilon = 1e-5f;

__device__ float warpSum(float Value) {
  for (int Distance = WarpSize / 2; Distance > 0; Distance /= 2)
    Value += __shfl_xor_sync(0xffffffff, Value, Distance);
  return Value;
}

/// Gain and Bias may each be null.
__global__ void layerNorm(const float *Input, const float *Gain,
                          const float *Bias, float *Output, int Rows, int Width,
                          float Eps) {
  int Row = blockIdx.x * blockDim.y + threadIdx.y;
  if (Row >= Rows) // Whole warps leave, so the shuffles keep every lane.
    return;
  const float *In = Input + static_cast<size_t>(Row) * Width;
  float *Out = Output + static_cast<size_t>(Row) * Width;

  float Sum = 0;
  for (int I = threadIdx.x; I < Width; I += WarpSize)
    Sum += In[I];
  float Mean = warpSum(Sum) / Width;

  float Squares = 0;
  for (int I = threadIdx.x; I < Width; I += WarpSize)
    Squares += (In[I] - Mean) * (In[I] - Mean);
  float Scale = rsqrtf(warpSum(Squares) / Width + Eps);

  for (int I = threadIdx.x; I < Width; I += WarpSize) {
    float Value = (In[I] - Mean) * Scale;
    if (Gain)
      Value *= Gain[I];
    if (Bias)
      Value += Bias[I];
    Out[I] = Value;
  }
}

int main(int Argc, char **Argv) {
  int Rows = parseSize(Argc, Argv, 12288, 1 << 19);
  Random Rng(9);
  std::vector<float> Input =
      Rng.uniformVector(static_cast<size_t>(Rows) * Features, -1, 3);
  std::vector<float> Gain = Rng.uniformVector(Features, 0.5f, 1.5f);
  std::vector<float> Bias = Rng.uniformVector(Features, -1, 1);

  DeviceBuffer<float> DevInput(Input), DevGain(Gain), DevBias(Bias);
  DeviceBuffer<float> DevOutput(Input.size());
  dim3 Block(WarpSize, RowsPerBlock);
  for (int Round = 0; Round < Rounds; ++Round) {
    layerNorm<<<divideUp(Rows, RowsPerBlock), Block>>>(
        DevInput.data(), DevGain.data(), DevBias.data(), DevOutput.data(), Rows,
        Features, Epsilon);
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<float> Output = DevOutput.download();
  Verdict Check;
  for (int Row = 0; Row < Rows; ++Row) {
    int First = Row * Features;
    double Sum = 0, Squares = 0;
    for (int I = First; I < First + Features; ++I) {
      Sum += Input[I];
      Squares += static_cast<double>(Input[I]) * Input[I];
    }
    double Mean = Sum / Features;
    double Scale = 1 / std::sqrt(Squares / Features - Mean * Mean + Epsilon);
    for (int I = 0; I < Features; ++I)
      Check.expectNear("Output", First + I, Output[First + I],
                       (Input[First + I] - Mean) * Scale * Gain[I] + Bias[I],
                       2e-5);
  }
  return Check.finish();
}
