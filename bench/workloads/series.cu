// Power sums of each point's samples, to a degree that is chosen at run time,
// gathered in local arrays of the largest size.
// SIZE is the number of points.

#include "Workload.h"

constexpr int MostDegrees = 16;
constexpr int Samples = 1024;

/// Returns a checksum of the sums, and of one of the last 32 samples.
__host__ __device__ uint32_t sumPowers(uint32_t State, int Degrees) {
  uint32_t Sums[MostDegrees] = {};
  uint32_t Latest[32];
  for (int First = 0; First < Samples; First += 32) {
#pragma unroll 1
    for (uint32_t &Sample : Latest) {
      Sample = State = State * 1664525 + 1013904223;
      uint32_t Power = 1;
      for (int Degree = 0; Degree < Degrees; ++Degree)
        Sums[Degree] += Power *= State;
    }
  }
  uint32_t Checksum = Latest[State >> 27];
  for (int Degree = 0; Degree < Degrees; ++Degree)
    Checksum = Checksum * 31 + Sums[Degree];
  return Checksum;
}

__global__ void series(int Count, int Degrees, uint32_t *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Out[I] = sumPowers(I, Degrees);
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 20, 1 << 28);
  const int Degrees = 10;
  DeviceBuffer<uint32_t> Out(Count);
  series<<<divideUp(Count, 256), 256>>>(Count, Degrees, Out.data());
  CUDA_CHECK(cudaGetLastError());

  std::vector<uint32_t> Got = Out.download();
  Verdict Check;
  for (int I : sampleIndices(Count, 10000))
    Check.expectEqual("Checksum", I, Got[I], sumPowers(I, Degrees));
  return Check.finish();
}
