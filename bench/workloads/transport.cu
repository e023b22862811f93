// Monte Carlo transport of a neutron beam through a layered shield, with three
// energy groups. SIZE is the number of particles in each batch.

#include "Workload.h"

constexpr int BlockSize = 128;
constexpr int Batches = 8;
constexpr int Groups = 3;

struct Layer {
  float Left, Right;
  float Total[Groups];   // Collisions per unit length.
  float Capture[Groups]; // The chance that a collision absorbs.
  float SlowDown;        // The chance that a scatter lowers the energy group.
};

/// How a history ended. Region is the absorbing layer, or one step outside the
/// layers for a particle that escaped.
struct Fate {
  int8_t Region;
  uint8_t Group;
  uint16_t Collisions;
};

__host__ __device__ inline int tallyBin(Fate F) {
  return (F.Region + 1) * Groups + F.Group;
}

__global__ void transport(const Layer *Layers, int LayerCount, int First,
                          int Count, Fate *Fates, unsigned *Tally) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  Random Rng(First + I);
  float X = 0, Cosine = 1;
  int Region = 0, Group = 0, Collisions = 0;
  while (Region >= 0 && Region < LayerCount) {
    const Layer &L = Layers[Region];
    X += Cosine * -logf(1 - Rng.uniform()) / L.Total[Group];
    // Flights have no memory, so one that crosses a face starts anew there.
    if (X > L.Right) {
      X = L.Right;
      ++Region;
      continue;
    }
    if (X < L.Left) {
      X = L.Left;
      --Region;
      continue;
    }
    ++Collisions;
    if (Rng.uniform() < L.Capture[Group])
      break;
    if (Group < Groups - 1 && Rng.uniform() < L.SlowDown)
      ++Group;
    Cosine = 2 * Rng.uniform() - 1;
  }
  Fate F = {static_cast<int8_t>(Region), static_cast<uint8_t>(Group),
            static_cast<uint16_t>(Collisions)};
  Fates[First + I] = F;
  atomicAdd(&Tally[tallyBin(F)], 1u);
}

/// Repeats a history in double precision, by the distance to the face ahead.
static Fate hostFate(const std::vector<Layer> &Layers, int Particle) {
  Random Rng(Particle);
  double X = 0, Cosine = 1;
  Fate F = {0, 0, 0};
  do {
    const Layer &L = Layers[F.Region];
    double Flight = -std::log(1.0 - Rng.uniform()) / L.Total[F.Group];
    double Face = Cosine > 0 ? L.Right : L.Left;
    if (Flight > std::fabs((Face - X) / Cosine)) {
      X = Face;
      F.Region += Cosine > 0 ? 1 : -1;
    } else {
      X += Flight * Cosine;
      ++F.Collisions;
      if (Rng.uniform() < L.Capture[F.Group])
        return F;
      F.Group += F.Group + 1 < Groups && Rng.uniform() < L.SlowDown;
      Cosine = 2.0 * Rng.uniform() - 1;
    }
  } while (F.Region >= 0 && F.Region < static_cast<int>(Layers.size()));
  return F;
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 20, 1 << 26);
  const std::vector<Layer> Layers = {
      {0.0f, 1.0f, {0.4f, 0.6f, 0.9f}, {0.01f, 0.03f, 0.15f}, 0.05f},  // Wall.
      {1.0f, 7.0f, {0.5f, 1.4f, 3.0f}, {0.0f, 0.002f, 0.02f}, 0.3f},   // Water.
      {7.0f, 8.0f, {0.01f, 0.01f, 0.02f}, {0.0f, 0.0f, 0.01f}, 0.02f}, // Air.
      {8.0f, 8.5f, {0.4f, 1.2f, 8.0f}, {0.05f, 0.4f, 0.95f}, 0.1f},    // Boron.
      {8.5f, 12.0f, {0.4f, 0.7f, 1.0f}, {0.005f, 0.01f, 0.05f}, 0.15f}, // Rock.
  };
  int LayerCount = Layers.size(), Bins = (LayerCount + 2) * Groups;

  DeviceBuffer<Layer> DevLayers(Layers);
  DeviceBuffer<Fate> DevFates(Batches * Count);
  DeviceBuffer<unsigned> DevTally(Bins);
  for (int Batch = 0; Batch < Batches; ++Batch) {
    transport<<<divideUp(Count, BlockSize), BlockSize>>>(
        DevLayers.data(), LayerCount, Batch * Count, Count, DevFates.data(),
        DevTally.data());
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<Fate> Fates = DevFates.download();
  std::vector<unsigned> Tally = DevTally.download(), Recount(Bins);
  for (Fate F : Fates)
    if (tallyBin(F) >= 0 && tallyBin(F) < Bins)
      ++Recount[tallyBin(F)];
  Verdict Check;
  for (int Bin = 0; Bin < Bins; ++Bin)
    Check.expectEqual("Tally", Bin, Tally[Bin], Recount[Bin]);

  std::vector<int> Sample = sampleIndices(Fates.size(), 20000);
  int Different = 0;
  for (int I : Sample) {
    Fate Want = hostFate(Layers, I);
    Different += tallyBin(Fates[I]) != tallyBin(Want) ||
                 Fates[I].Collisions != Want.Collisions;
  }
  Check.expectFewDiffer("histories", Different, Sample.size(), 0.002);
  return Check.finish();
}
