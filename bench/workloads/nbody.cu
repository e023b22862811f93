// All-pairs gravity, with the bodies staged through shared-memory tiles.
// SIZE is the number of bodies.

#include "Workload.h"

constexpr int TileSize = 128;
constexpr int Steps = 3;
constexpr float TimeStep = 0.05f;
constexpr float SofteningSquared = 0.01f; // Also cancels a body's own pull.

/// A body is its position, with its mass in w.
__global__ void kick(const float4 *Bodies, float3 *Velocities, int Count,
                     float Softening, float Dt) {
  __shared__ float4 Tile[TileSize];
  int I = blockIdx.x * TileSize + threadIdx.x;
  // Threads past the end stay, to load tiles and to meet the barriers.
  float4 Self = I < Count ? Bodies[I] : make_float4(0, 0, 0, 0);
  float3 Pull = make_float3(0, 0, 0);
  for (int Base = 0; Base < Count; Base += TileSize) {
    int Source = Base + threadIdx.x;
    Tile[threadIdx.x] =
        Source < Count ? Bodies[Source] : make_float4(0, 0, 0, 0);
    __syncthreads();
    for (float4 Other : Tile) {
      float X = Other.x - Self.x, Y = Other.y - Self.y, Z = Other.z - Self.z;
      float Inverse = rsqrtf(X * X + Y * Y + Z * Z + Softening);
      float Strength = Other.w * Inverse * Inverse * Inverse;
      Pull.x += Strength * X;
      Pull.y += Strength * Y;
      Pull.z += Strength * Z;
    }
    __syncthreads();
  }
  if (I < Count) {
    Velocities[I].x += Dt * Pull.x;
    Velocities[I].y += Dt * Pull.y;
    Velocities[I].z += Dt * Pull.z;
  }
}

__global__ void drift(float4 *Bodies, const float3 *Velocities, int Count,
                      float Dt) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count) {
    Bodies[I].x += Dt * Velocities[I].x;
    Bodies[I].y += Dt * Velocities[I].y;
    Bodies[I].z += Dt * Velocities[I].z;
  }
}

struct State {
  std::vector<float4> Bodies;
  std::vector<float3> Velocities;
};

/// Repeats one step of body I in double precision.
static void checkStep(const State &Old, const State &New, int I,
                      Verdict &Check) {
  float4 Self = Old.Bodies[I];
  double VX = Old.Velocities[I].x, VY = Old.Velocities[I].y,
         VZ = Old.Velocities[I].z;
  for (float4 Other : Old.Bodies) {
    double X = Other.x - Self.x, Y = Other.y - Self.y, Z = Other.z - Self.z;
    double Squared = X * X + Y * Y + Z * Z + SofteningSquared;
    double Impulse = TimeStep * Other.w / (Squared * std::sqrt(Squared));
    VX += Impulse * X;
    VY += Impulse * Y;
    VZ += Impulse * Z;
  }
  const double Tolerance = 1e-5;
  Check.expectNear("VX", I, New.Velocities[I].x, VX, Tolerance);
  Check.expectNear("VY", I, New.Velocities[I].y, VY, Tolerance);
  Check.expectNear("VZ", I, New.Velocities[I].z, VZ, Tolerance);
  Check.expectNear("X", I, New.Bodies[I].x, Self.x + TimeStep * VX, Tolerance);
  Check.expectNear("Y", I, New.Bodies[I].y, Self.y + TimeStep * VY, Tolerance);
  Check.expectNear("Z", I, New.Bodies[I].z, Self.z + TimeStep * VZ, Tolerance);
}

int main(int Argc, char **Argv) {
  // The default gives each of 132 multiprocessors five blocks.
  int Count = parseSize(Argc, Argv, 132 * 5 * TileSize, 1 << 20);
  Random Rng(7);
  State Old;
  for (int I = 0; I < Count; ++I) {
    float4 Body = {Rng.uniform(-1, 1), Rng.uniform(-1, 1), Rng.uniform(-1, 1),
                   Rng.uniform(0.5f, 1.5f) / Count};
    Old.Bodies.push_back(Body);
    Old.Velocities.push_back(make_float3(-0.5f * Body.y, 0.5f * Body.x, 0));
  }

  DeviceBuffer<float4> Bodies(Old.Bodies);
  DeviceBuffer<float3> Velocities(Old.Velocities);
  int Blocks = divideUp(Count, TileSize);
  Verdict Check;
  for (int Step = 0; Step < Steps; ++Step) {
    kick<<<Blocks, TileSize>>>(Bodies.data(), Velocities.data(), Count,
                               SofteningSquared, TimeStep);
    CUDA_CHECK(cudaGetLastError());
    drift<<<Blocks, TileSize>>>(Bodies.data(), Velocities.data(), Count,
                                TimeStep);
    CUDA_CHECK(cudaGetLastError());

    // Orbits are chaotic, so each step is checked from the device's last state.
    State New = {Bodies.download(), Velocities.download()};
    for (int I : sampleIndices(Count, 64))
      checkStep(Old, New, I, Check);
    Old = New;
  }
  return Check.finish();
}
