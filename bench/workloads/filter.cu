// A box filter over 8-bit samples, described by a structure in global memory.
// SIZE is the number of samples.

#include "Workload.h"

constexpr int Rounds = 20;

struct Filter {
  int Taps, Stride, Channels, ToNearest;
};

__host__ __device__ int filtered(const Filter &Box, const uint8_t *In,
                                 int Count, int I) {
  int Sum = Box.ToNearest != 0 ? Box.Taps / 2 : 0;
  for (int Tap = 0; Tap < Box.Taps; ++Tap) {
    int From = I + Tap * Box.Stride;
    Sum += In[From < Count ? From : I];
  }
  return Sum / Box.Taps + I % Box.Channels;
}

__global__ void filter(const Filter *Box, const uint8_t *In, int Count,
                       int *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Out[I] = filtered(*Box, In, Count, I);
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 24, 1 << 28);
  const Filter Box = {7, 3, 3, 1};
  Random Rng(1);
  std::vector<uint8_t> Samples(Count);
  for (uint8_t &Sample : Samples)
    Sample = Rng.below(256);

  DeviceBuffer<Filter> DevBox(std::vector<Filter>{Box});
  DeviceBuffer<uint8_t> In(Samples);
  DeviceBuffer<int> Out(Count);
  for (int Round = 0; Round < Rounds; ++Round) {
    filter<<<divideUp(Count, 256), 256>>>(DevBox.data(), In.data(), Count,
                                          Out.data());
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<int> Got = Out.download();
  Verdict Check;
  for (int I : sampleIndices(Count, 100000))
    Check.expectEqual("Out", I, Got[I],
                      filtered(Box, Samples.data(), Count, I));
  return Check.finish();
}
