// The plugin redirects the program's calls of some CUDA functions here, to the
// same names with the prefix "__warpheat_".

#include "runtime/Dispatch.h"
#include "runtime/Hooks.h"

using namespace warpheat;
using namespace warpheat::runtime;

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {
int cudaFuncGetAttributes(void *Attributes, const void *Stub);
int cudaFuncSetAttribute(const void *Stub, int Attribute, int Value);
int cudaFuncSetCacheConfig(const void *Stub, int Preference);
int cudaLaunchKernel(const void *Stub, Dim3 Grid, Dim3 Block, void **Arguments,
                     size_t SharedBytes, void *Stream);
int cudaLaunchKernelExC(const LaunchConfig *Config, const void *Stub,
                        void **Arguments);
int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks, const void *Stub,
                                                  int Threads,
                                                  size_t SharedBytes);
int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *Blocks,
                                                           const void *Stub,
                                                           int Threads,
                                                           size_t SharedBytes,
                                                           unsigned Flags);
decltype(cudaLaunchKernel) cudaLaunchKernel_ptsz;
decltype(cudaLaunchKernelExC) cudaLaunchKernelExC_ptsz;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

/// Loads the variants before a call that loads their kernel; see Functions.cpp.
/// Returns the kernel's record, or null.
static abi::Kernel *loadVariants(const void *Stub) {
  abi::Kernel *Kernel = findKernel(Stub);
  if (Kernel && Kernel->NumVariants != 0)
    backend::load(*Kernel);
  return Kernel;
}

void __warpheat_after_launch(int Result, void *Stream, uint32_t Form) {
  if (Result == 0)
    noteStarted(streamIn(Stream, Form));
  endLaunch();
}

// NOLINTBEGIN(misc-use-internal-linkage): the plugin calls these by name.
extern "C" {

int __warpheat_cudaLaunchKernel(const void *Stub, Dim3 Grid, Dim3 Block,
                                void **Arguments, size_t SharedBytes,
                                void *Stream) {
  return dispatch(Stub, {Grid, Block, SharedBytes, Stream, nullptr, 0},
                  Arguments, DefaultStream::Legacy, [&] {
                    return cudaLaunchKernel(Stub, Grid, Block, Arguments,
                                            SharedBytes, Stream);
                  });
}

int __warpheat_cudaLaunchKernel_ptsz(const void *Stub, Dim3 Grid, Dim3 Block,
                                     void **Arguments, size_t SharedBytes,
                                     void *Stream) {
  return dispatch(Stub, {Grid, Block, SharedBytes, Stream, nullptr, 0},
                  Arguments, DefaultStream::PerThread, [&] {
                    return cudaLaunchKernel_ptsz(Stub, Grid, Block, Arguments,
                                                 SharedBytes, Stream);
                  });
}

int __warpheat_cudaLaunchKernelExC(const LaunchConfig *Config, const void *Stub,
                                   void **Arguments) {
  auto Generic = [&] { return cudaLaunchKernelExC(Config, Stub, Arguments); };
  return Config ? dispatch(Stub, *Config, Arguments, DefaultStream::Legacy,
                           Generic)
                : Generic();
}

int __warpheat_cudaLaunchKernelExC_ptsz(const LaunchConfig *Config,
                                        const void *Stub, void **Arguments) {
  auto Generic = [&] {
    return cudaLaunchKernelExC_ptsz(Config, Stub, Arguments);
  };
  return Config ? dispatch(Stub, *Config, Arguments, DefaultStream::PerThread,
                           Generic)
                : Generic();
}

int __warpheat_cudaFuncGetAttributes(void *Attributes, const void *Stub) {
  loadVariants(Stub);
  return cudaFuncGetAttributes(Attributes, Stub);
}

int __warpheat_cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *Blocks, const void *Stub, int Threads, size_t SharedBytes) {
  loadVariants(Stub);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(Blocks, Stub, Threads,
                                                       SharedBytes);
}

int __warpheat_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, const void *Stub, int Threads, size_t SharedBytes,
    unsigned Flags) {
  loadVariants(Stub);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      Blocks, Stub, Threads, SharedBytes, Flags);
}

int __warpheat_cudaFuncSetAttribute(const void *Stub, int Attribute,
                                    int Value) {
  abi::Kernel *Kernel = loadVariants(Stub);
  const int Result = cudaFuncSetAttribute(Stub, Attribute, Value);
  if (Kernel && Result == 0)
    forgetPreparation(*Kernel);
  return Result;
}

int __warpheat_cudaFuncSetCacheConfig(const void *Stub, int Preference) {
  abi::Kernel *Kernel = loadVariants(Stub);
  const int Result = cudaFuncSetCacheConfig(Stub, Preference);
  if (Kernel && Result == 0 && Kernel->CachePreference != Preference) {
    Kernel->CachePreference = Preference;
    forgetPreparation(*Kernel);
  }
  return Result;
}
}
// NOLINTEND(misc-use-internal-linkage)
