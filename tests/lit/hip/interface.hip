// Warpheat declares HIP's interface itself. This test compares that with HIP's
// headers, and the device's properties with its attributes. It also checks the
// IDs of stream captures.
//
// REQUIRES: hip
// RUN: %scratch && %use-device && warpheat %clang -I%sources %s -o app && ./app %arch

#include "abi/HipApi.h"

#include "Test.h"

#include <cstring>

namespace own = warpheat::abi::hip;

#define SAME(Ours, Member, Theirs, TheirMember)                                \
  static_assert(sizeof(own::Ours) == sizeof(Theirs) &&                         \
                offsetof(own::Ours, Member) == offsetof(Theirs, TheirMember))
SAME(FunctionAttributes, MaxThreadsPerBlock, hipFuncAttributes,
     maxThreadsPerBlock);
SAME(PointerAttributes, HostPointer, hipPointerAttribute_t, hostPointer);
SAME(PointerAttributes, IsManaged, hipPointerAttribute_t, isManaged);
SAME(MemoryLocation, Device, hipMemLocation, id);
SAME(LaunchParameters, Stream, hipLaunchParams, stream);
#if HIP_VERSION_MAJOR < 6
SAME(Properties, Architecture, hipDeviceProp_t, gcnArchName);
#endif
static_assert(+own::InvalidImage == +hipErrorInvalidImage &&
              +own::NoBinaryForGpu == +hipErrorNoBinaryForGpu &&
              +own::InvalidKernelFile == +hipErrorInvalidKernelFile &&
              +own::FileNotFound == +hipErrorFileNotFound &&
              +own::NotFound == +hipErrorNotFound &&
              +own::NotReady == +hipErrorNotReady);
static_assert(hipMemcpyDeviceToHost == 2 && hipStreamCaptureModeRelaxed == 2 &&
              hipMemLocationTypeDevice == 1);

__global__ void width(int *Out) { *Out = __builtin_amdgcn_wavefrontsize(); }

static int attribute(hipDeviceAttribute_t Wanted) {
  int Value = 0;
  EXPECT(hipDeviceGetAttribute(&Value, Wanted, 0) == hipSuccess && Value > 0);
  return Value;
}

static unsigned long long newCaptureId(hipStream_t Stream) {
  hipStreamCaptureStatus Status = hipStreamCaptureStatusNone;
  unsigned long long Id = 0;
  hipGraph_t Graph = nullptr;
  EXPECT(!hipStreamBeginCapture(Stream, hipStreamCaptureModeGlobal));
  EXPECT(!hipStreamGetCaptureInfo(Stream, &Status, &Id));
  EXPECT(!hipStreamEndCapture(Stream, &Graph));
  EXPECT(Status == hipStreamCaptureStatusActive);
  return Id;
}

int main(int /*Count*/, char **Words) {
  int *Width = shared<int>(1);
  width<<<1, 1>>>(Width);
  finish();
  hipDeviceProp_t Properties;
  EXPECT(hipGetDeviceProperties(&Properties, 0) == hipSuccess);
  EXPECT(std::strncmp(Properties.gcnArchName, Words[1],
                      std::strlen(Words[1])) == 0);
  EXPECT(Properties.warpSize == *Width && Properties.totalGlobalMem > 1 << 20);
#define AGREES(Member, Name)                                                   \
  EXPECT(static_cast<int>(Properties.Member) ==                                \
         attribute(hipDeviceAttribute##Name))
  AGREES(warpSize, WarpSize);
  AGREES(major, ComputeCapabilityMajor);
  AGREES(multiProcessorCount, MultiprocessorCount);
  AGREES(maxThreadsPerBlock, MaxThreadsPerBlock);
  AGREES(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  AGREES(maxThreadsDim[2], MaxBlockDimZ);
  AGREES(maxGridSize[0], MaxGridDimX);
  AGREES(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  AGREES(regsPerBlock, MaxRegistersPerBlock);
  AGREES(clockRate, ClockRate);
  AGREES(l2CacheSize, L2CacheSize);
  AGREES(memoryBusWidth, MemoryBusWidth);
  AGREES(managedMemory, ManagedMemory);

  hipStream_t Stream = nullptr;
  EXPECT(hipStreamCreate(&Stream) == hipSuccess);
  const unsigned long long FirstId = newCaptureId(Stream);
  EXPECT(newCaptureId(Stream) != FirstId);
}
