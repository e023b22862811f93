// Random walks on a grid, in a simulator with many options. The options are in
// constant memory, and most are off.
// SIZE is the number of walkers.

#include "Workload.h"

enum Edge : uint8_t { Reflects, Wraps, Sticks };

struct Options {
  int Steps, Width;
  int Edges[2];
  int Drift, TrapEvery, RestEvery, LeapEvery;
};

__constant__ Options Settings;

__host__ __device__ int confine(int Place, int Kind, int Width) {
  if (Kind == Wraps)
    return (Place % Width + Width) % Width;
  // NOLINTBEGIN(readability-avoid-nested-conditional-operator)
  if (Kind == Sticks)
    return Place < 0 ? 0 : Place >= Width ? Width - 1 : Place;
  return Place < 0 ? -Place : Place >= Width ? 2 * Width - 2 - Place : Place;
  // NOLINTEND(readability-avoid-nested-conditional-operator)
}

/// Returns the cell in which the walker ends.
__host__ __device__ int walk(const Options &Given, uint32_t State) {
  int X = Given.Width / 2, Y = Given.Width / 2;
  for (int Step = 0; Step < Given.Steps; ++Step) {
    State = State * 1664525 + 1013904223;
    if (Given.RestEvery != 0 && State % Given.RestEvery == 0)
      continue;
    int Length = 1;
    if (Given.LeapEvery != 0 && Step % Given.LeapEvery == 0)
      Length += State >> 8 & 3;
    X += State >> 31 ? Length : -Length;
    Y += State >> 30 & 1 ? Length : -Length;
    if (Given.Drift != 0 && static_cast<int>(State >> 16 & 255) < Given.Drift)
      ++X;
    X = confine(X, Given.Edges[0], Given.Width);
    Y = confine(Y, Given.Edges[1], Given.Width);
    if (Given.TrapEvery != 0 && (X * 31 + Y) % Given.TrapEvery == 0)
      break;
  }
  return Y * Given.Width + X;
}

__global__ void walkAll(int Count, int *Ends) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Ends[I] = walk(Settings, I * 2654435761U);
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 20, 1 << 26);
  const Options Chosen = {1000, 50, {Reflects, Sticks}, 0, 0, 0, 0};
  CUDA_CHECK(cudaMemcpyToSymbol(Settings, &Chosen, sizeof(Chosen)));
  DeviceBuffer<int> Ends(Count);
  walkAll<<<divideUp(Count, 128), 128>>>(Count, Ends.data());
  CUDA_CHECK(cudaGetLastError());

  std::vector<int> Got = Ends.download();
  Verdict Check;
  for (int I : sampleIndices(Count, 2000))
    Check.expectEqual("End", I, Got[I], walk(Chosen, I * 2654435761U));
  return Check.finish();
}
