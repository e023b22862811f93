// Steps of the Adam optimizer on a quadratic loss, with the hyper-parameters in
// a struct argument. SIZE is the number of weights.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Steps = 50;

struct AdamOptions {
  float LearningRate = 1e-3f;
  float Beta1 = 0.9f;
  float Beta2 = 0.999f;
  float Epsilon = 1e-8f;
  float WeightDecay = 0;
  float GradientScale = 1; // Undoes loss scaling.
  float ClipValue = 0;     // Zero for no clipping.
  bool DecoupledDecay = false;
  bool Nesterov = false;
  bool Maximize = false;
};

__global__ void lossGradient(const float *Weights, const float *Targets,
                             float *Gradients, int Count) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Gradients[I] = Weights[I] - Targets[I];
}

__global__ void adamStep(float *Weights, const float *Gradients, float *Means,
                         float *Variances, int Count, int Step,
                         AdamOptions Options) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  float Weight = Weights[I];
  float Gradient = Gradients[I] / Options.GradientScale;
  if (Options.Maximize)
    Gradient = -Gradient;
  if (Options.ClipValue > 0)
    Gradient = fminf(fmaxf(Gradient, -Options.ClipValue), Options.ClipValue);
  if (Options.DecoupledDecay)
    Weight -= Options.LearningRate * Options.WeightDecay * Weight;
  else
    Gradient += Options.WeightDecay * Weight;

  float Mean = Options.Beta1 * Means[I] + (1 - Options.Beta1) * Gradient;
  float Variance =
      Options.Beta2 * Variances[I] + (1 - Options.Beta2) * Gradient * Gradient;
  Means[I] = Mean;
  Variances[I] = Variance;

  if (Options.Nesterov)
    Mean = Options.Beta1 * Mean + (1 - Options.Beta1) * Gradient;
  Mean /= 1 - powf(Options.Beta1, static_cast<float>(Step));
  Variance /= 1 - powf(Options.Beta2, static_cast<float>(Step));
  Weights[I] = Weight - Options.LearningRate * Mean /
                            (sqrtf(Variance) + Options.Epsilon);
}

/// Runs AdamW in double precision, with only the options that main sets.
static double hostTrain(double Weight, double Target, const AdamOptions &O) {
  double Mean = 0, Variance = 0, Power1 = 1, Power2 = 1;
  for (int Step = 0; Step < Steps; ++Step) {
    double Gradient = Weight - Target;
    Mean += (1.0 - O.Beta1) * (Gradient - Mean);
    Variance += (1.0 - O.Beta2) * (Gradient * Gradient - Variance);
    Power1 *= O.Beta1;
    Power2 *= O.Beta2;
    double Update =
        Mean / (1 - Power1) / (std::sqrt(Variance / (1 - Power2)) + O.Epsilon);
    Weight -= O.LearningRate * (Update + O.WeightDecay * Weight);
  }
  return Weight;
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 22, 1 << 28);
  AdamOptions Options;
  Options.LearningRate = 0.01f;
  Options.WeightDecay = 0.05f;
  Options.DecoupledDecay = true;

  // Adam magnifies rounding where the gradient is near zero, so each target
  // starts some way from its weight.
  Random Rng(8);
  std::vector<float> Start = Rng.uniformVector(Count, -1, 1);
  std::vector<float> Targets = Rng.uniformVector(Count, -1, 1);
  for (int I = 0; I < Count; ++I)
    Targets[I] += Start[I] + std::copysign(0.25f, Targets[I]);

  DeviceBuffer<float> Weights(Start), DevTargets(Targets);
  DeviceBuffer<float> Gradients(Count), Means(Count), Variances(Count);
  int Blocks = divideUp(Count, BlockSize);
  for (int Step = 1; Step <= Steps; ++Step) {
    lossGradient<<<Blocks, BlockSize>>>(Weights.data(), DevTargets.data(),
                                        Gradients.data(), Count);
    CUDA_CHECK(cudaGetLastError());
    adamStep<<<Blocks, BlockSize>>>(Weights.data(), Gradients.data(),
                                    Means.data(), Variances.data(), Count, Step,
                                    Options);
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<float> Got = Weights.download();
  Verdict Check;
  for (int I : sampleIndices(Count, 20000))
    Check.expectNear("Weights", I, Got[I],
                     hostTrain(Start[I], Targets[I], Options), 1e-4);
  return Check.finish();
}
