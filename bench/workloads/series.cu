// Power sums of each point's samples, to a degree that is chosen at run time,
// gathered in local arrays of the largest size.
// SIZE is the number of points.

#include "Workload.h"

constexpr int MostDegrees = 16;
constexpr int MostSamples = 256;

/// Returns a checksum of the sums, and of one of the first 128 samples.
__host__ __device__ uint32_t sumPowers(uint32_t State, int Degrees,
                                       int Samples) {
  uint32_t History[MostSamples];
  uint32_t Sums[MostDegrees] = {};
  for (int Sample = 0; Sample < Samples; ++Sample) {
    History[Sample] = State = State * 1664525 + 1013904223;
    uint32_t Power = 1;
    for (int Degree = 0; Degree < Degrees; ++Degree)
      Sums[Degree] += Power *= State;
  }
  uint32_t Checksum = History[State >> 25];
  for (int Degree = 0; Degree < Degrees; ++Degree)
    Checksum = Checksum * 31 + Sums[Degree];
  return Checksum;
}

__global__ void series(int Count, int Degrees, int Samples, uint32_t *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Out[I] = sumPowers(I, Degrees, Samples);
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 20, 1 << 28);
  const int Degrees = 10;
  const int Samples = 200;
  DeviceBuffer<uint32_t> Out(Count);
  series<<<divideUp(Count, 256), 256>>>(Count, Degrees, Samples, Out.data());
  CUDA_CHECK(cudaGetLastError());

  std::vector<uint32_t> Got = Out.download();
  Verdict Check;
  for (int I : sampleIndices(Count, 10000))
    Check.expectEqual("Checksum", I, Got[I], sumPowers(I, Degrees, Samples));
  return Check.finish();
}
