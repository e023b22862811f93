// Heat diffusion in a cube with cold walls, by an explicit 7-point stencil.
// SIZE is the number of interior cells along an edge.

#include "Workload.h"

#include <utility>

constexpr int Steps = 64;
constexpr float Diffusivity = 0.1f; // The scheme is stable below 1/6.

/// Edge includes the two walls, which keep their temperature.
__global__ void diffuse(const float *In, float *Out, int Edge, float Alpha) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  int Z = blockIdx.z * blockDim.z + threadIdx.z;
  if (X >= Edge || Y >= Edge || Z >= Edge)
    return;
  int Plane = Edge * Edge;
  int I = Z * Plane + Y * Edge + X;
  if (X == 0 || Y == 0 || Z == 0 || X == Edge - 1 || Y == Edge - 1 ||
      Z == Edge - 1) {
    Out[I] = In[I];
    return;
  }
  float Neighbours = In[I - 1] + In[I + 1] + In[I - Edge] + In[I + Edge] +
                     In[I - Plane] + In[I + Plane];
  Out[I] = In[I] + Alpha * (Neighbours - 6 * In[I]);
}

/// A product of sines is an eigenvector of the stencil: each step only scales
/// it, so the host knows every cell's value without stepping.
class Mode {
public:
  Mode(int Edge, int WavesX, int WavesY, int WavesZ) {
    int Waves[] = {WavesX, WavesY, WavesZ};
    for (int Axis = 0; Axis < 3; ++Axis) {
      double Angle = M_PI * Waves[Axis] / (Edge - 1);
      Decay -= 2 * Diffusivity * (1 - std::cos(Angle));
      for (int I = 0; I < Edge; ++I)
        Sines[Axis].push_back(std::sin(Angle * I));
    }
  }

  void advance(int Count) { Amplitude *= std::pow(Decay, Count); }

  double at(int X, int Y, int Z) const {
    return Amplitude * Sines[2][Z] * Sines[1][Y] * Sines[0][X];
  }

private:
  std::vector<double> Sines[3];
  double Decay = 1, Amplitude = 1;
};

int main(int Argc, char **Argv) {
  int Edge = parseSize(Argc, Argv, 222, 1000) + 2;
  Mode Smooth(Edge, 1, 1, 1);
  Mode Ripple(Edge, Edge / 24 + 1, Edge / 16 + 2, Edge / 12 + 3);
  std::vector<float> Heat(Edge * Edge * Edge);
  for (int Z = 0, I = 0; Z < Edge; ++Z)
    for (int Y = 0; Y < Edge; ++Y)
      for (int X = 0; X < Edge; ++X)
        Heat[I++] = Smooth.at(X, Y, Z) + Ripple.at(X, Y, Z);

  DeviceBuffer<float> Front(Heat), Back(Heat.size());
  float *In = Front.data(), *Out = Back.data();
  dim3 Block(32, 4, 2);
  dim3 Grid(divideUp(Edge, Block.x), divideUp(Edge, Block.y),
            divideUp(Edge, Block.z));
  for (int Step = 0; Step < Steps; ++Step) {
    diffuse<<<Grid, Block>>>(In, Out, Edge, Diffusivity);
    CUDA_CHECK(cudaGetLastError());
    std::swap(In, Out);
  }
  CUDA_CHECK(cudaMemcpy(Heat.data(), In, Heat.size() * sizeof(float),
                        cudaMemcpyDeviceToHost));

  Smooth.advance(Steps);
  Ripple.advance(Steps);
  Verdict Check;
  for (int Z = 0, I = 0; Z < Edge; ++Z)
    for (int Y = 0; Y < Edge; ++Y)
      for (int X = 0; X < Edge; ++X, ++I)
        Check.expectNear("Heat", I, Heat[I],
                         Smooth.at(X, Y, Z) + Ripple.at(X, Y, Z), 2e-5);
  return Check.finish();
}
