// The plugin redirects the program's launches here, to the same names with the
// prefix "__warpheat_".

#include "abi/Amdgpu.h"
#include "abi/HipCalls.h"
#include "runtime/Dispatch.h"
#include "runtime/Hooks.h"
#include "runtime/hip/LastError.h"

using namespace warpheat;
using namespace warpheat::runtime;

static bool clearErrorUnless(bool Succeeded) {
  if (!Succeeded)
    backend::clearError();
  return Succeeded;
}

/// HIP loads a file's kernels together.
bool backend::load(const abi::Kernel & /*Generic*/) { return true; }

/// HIP has no calls that leave the program's last error alone, so no variant is
/// tried while an error is pending. A variant is prepared for the current
/// device only.
bool backend::allowsVariants(const abi::Kernel & /*Generic*/,
                             const LaunchConfig &Config) {
  return !hasError() &&
         clearErrorUnless(!isCapturing(Config.Stream) &&
                          deviceOf(Config.Stream) == currentDevice());
}

/// No attributes are copied, since HIP has none that a launch depends on.
bool backend::prepare(const abi::Kernel &Generic, const abi::Variant &Variant,
                      const Launch &Request) {
  abi::hip::FunctionAttributes GenericInfo = {};
  abi::hip::FunctionAttributes VariantInfo = {};
  return clearErrorUnless(
      hipFuncGetAttributes(&GenericInfo, Generic.Stub) == 0 &&
      hipFuncGetAttributes(&VariantInfo, &Variant) == 0 &&
      VariantInfo.MaxThreadsPerBlock != abi::PlaceholderThreads &&
      Request.threadsPerBlock() <=
          static_cast<uint64_t>(GenericInfo.MaxThreadsPerBlock));
}

/// A variant that is built in shares its kernel's module, and so its variables.
bool backend::refreshVariables(const abi::Kernel & /*Generic*/,
                               const abi::Variant & /*Variant*/,
                               void * /*Stream*/) {
  return true;
}

bool backend::launch(const abi::Kernel & /*Generic*/,
                     const abi::Variant &Variant, const LaunchConfig &Config,
                     void **Arguments) {
  return clearErrorUnless(hipLaunchKernel(&Variant, Config.Grid, Config.Block,
                                          Arguments, Config.SharedBytes,
                                          Config.Stream) == 0);
}

int backend::occupancy(const abi::Kernel &Generic, const abi::Variant *Variant,
                       int Threads, size_t SharedBytes) {
  int Blocks = 0;
  return clearErrorUnless(hipOccupancyMaxActiveBlocksPerMultiprocessor(
                              &Blocks, Variant ? Variant : Generic.Stub,
                              Threads, SharedBytes) == 0)
             ? Blocks
             : 0;
}

/// HIP finds a variable only by its address on the host.
uint64_t backend::findVariable(const abi::Kernel & /*Generic*/,
                               const abi::Variant * /*Variant*/,
                               const char * /*Symbol*/) {
  return 0;
}

/// The tuner knows how registers limit occupancy only on NVIDIA's GPUs.
int backend::countRegisters(const abi::Kernel & /*Generic*/,
                            const abi::Variant & /*Variant*/) {
  return 0;
}

abi::RehearseFunction *backend::rehearser() {
  return findRehearser(nullptr, abi::RehearseHip);
}

void __warpheat_after_launch(int Result, void *Stream, uint32_t Form) {
  if (Result == 0 && (Form & abi::InLaunchList)) {
    const auto *List = static_cast<abi::hip::LaunchParameters *>(Stream);
    for (uint32_t I = 0; I < Form >> abi::StreamFormBits; ++I)
      noteStarted(List[I].Stream);
  } else if (Result == 0) {
    noteStarted(streamIn(Stream, Form));
  }
  endLaunch();
}

static int dispatchTo(decltype(hipLaunchKernel) &Start, DefaultStream Default,
                      const void *Stub, const LaunchConfig &Config,
                      void **Arguments) {
  return dispatch(Stub, Config, Arguments, Default, [&] {
    return Start(Stub, Config.Grid, Config.Block, Arguments, Config.SharedBytes,
                 Config.Stream);
  });
}

// NOLINTBEGIN(misc-use-internal-linkage): the plugin calls these by name.
extern "C" {

int __warpheat_hipLaunchKernel(const void *Stub, Dim3 Grid, Dim3 Block,
                               void **Arguments, size_t SharedBytes,
                               void *Stream) {
  return dispatchTo(hipLaunchKernel, DefaultStream::Legacy, Stub,
                    {Grid, Block, SharedBytes, Stream, nullptr, 0}, Arguments);
}

int __warpheat_hipLaunchKernel_spt(const void *Stub, Dim3 Grid, Dim3 Block,
                                   void **Arguments, size_t SharedBytes,
                                   void *Stream) {
  return dispatchTo(hipLaunchKernel_spt, DefaultStream::PerThread, Stub,
                    {Grid, Block, SharedBytes, Stream, nullptr, 0}, Arguments);
}
}
// NOLINTEND(misc-use-internal-linkage)
