// The plugin sends the program's calls of some CUDA functions here, to the
// functions of the same names after "__warpheat_".

#include "runtime/Dispatch.h"
#include "runtime/Guard.h"
#include "runtime/Hooks.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Variants.h"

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
decltype(cudaLaunchKernel) cudaLaunchKernel_ptsz;
decltype(cudaLaunchKernelExC) cudaLaunchKernelExC_ptsz;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

/// Loading a kernel may wait for those that are running. A program that cannot
/// have that loads its kernels early, so variants are loaded when they are.
static void loadVariants(abi::Kernel &Generic, uint64_t Bit) {
  if (!(Bit & ~__atomic_load_n(&Generic.Loaded, __ATOMIC_RELAXED)))
    return;
  __atomic_fetch_or(&Generic.Loaded, Bit, __ATOMIC_RELAXED);
  for (uint32_t I = 0; I < Generic.NumVariants; ++I)
    if (Generic.Variants[I].Enabled)
      backend::load(Generic, Generic.Variants[I]);
}

using RehearseFunction = void(const abi::Rehearsal &);

/// Null unless `optimize` asks for rehearsals. CUDA must have been started.
static RehearseFunction *rehearser() {
  static void *Known;
  void *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  const char *Path =
      !Found && rehearses() ? getenv(abi::InjectionVariable) : nullptr;
  if (Path) {
    Found = backend::findInLoaded(Path, abi::RehearseFunction);
    __atomic_store_n(&Known, Found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<RehearseFunction *>(Found);
}

namespace {

struct Rehearsed : abi::Rehearsal {
  const Launch &Given;
  const LaunchConfig &Config;
  uint64_t Bit;

  static bool takes(const Rehearsal &Self, abi::Variant &Tried) {
    const auto &Made = static_cast<const Rehearsed &>(Self);
    return guardHolds(Tried, Made.Given) &&
           isUsable(*Made.Of, Tried, Made.Given, Made.Bit);
  }
  static bool replay(const Rehearsal &Self, const abi::Variant *Tried) {
    const auto &Made = static_cast<const Rehearsed &>(Self);
    return Tried ? start(*Made.Of, *Tried, Made.Given, Made.Config)
                 : backend::launchGeneric(*Made.Of, Made.Config,
                                          Made.Given.Arguments);
  }
};

} // namespace

static void rehearse(const abi::Kernel &Generic, const Launch &Given,
                     const LaunchConfig &Config, uint64_t Bit) {
  if (auto *Timer = rehearser(); Timer && backend::allowsVariants(Config))
    Timer(Rehearsed{
        {&Generic, Rehearsed::takes, Rehearsed::replay}, Given, Config, Bit});
}

void __warpheat_after_launch(int Result, void *Stream, uint32_t Form) {
  if (Result == 0)
    noteStarted(streamIn(Stream, Form));
  endLaunch();
}

template <typename Callable>
static int dispatch(const void *Stub, const LaunchConfig &Config,
                    void **Arguments, DefaultStream Default,
                    Callable StartGeneric) {
  return dispatch(Stub, Config, Arguments, Default, StartGeneric,
                  [](abi::Kernel &Generic, const Launch &Given,
                     const LaunchConfig &Resolved, uint64_t Bit) {
                    loadVariants(Generic, Bit);
                    rehearse(Generic, Given, Resolved, Bit);
                  });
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
  const int Result = cudaFuncGetAttributes(Attributes, Stub);
  if (abi::Kernel *Known = Result == 0 ? findKernel(Stub) : nullptr)
    loadVariants(*Known, deviceBit(*Known));
  return Result;
}

int __warpheat_cudaFuncSetAttribute(const void *Stub, int Attribute,
                                    int Value) {
  const int Result = cudaFuncSetAttribute(Stub, Attribute, Value);
  if (abi::Kernel *Known = Result == 0 ? findKernel(Stub) : nullptr) {
    // The others are about clusters.
    if (Attribute != MaxDynamicShared && Attribute != Carveout)
      Known->GenericOnly = 1;
    forgetPreparation(*Known);
  }
  return Result;
}

int __warpheat_cudaFuncSetCacheConfig(const void *Stub, int Preference) {
  const int Result = cudaFuncSetCacheConfig(Stub, Preference);
  abi::Kernel *Known = Result == 0 ? findKernel(Stub) : nullptr;
  if (Known && Known->CachePreference != Preference) {
    Known->CachePreference = Preference;
    forgetPreparation(*Known);
  }
  return Result;
}
}
// NOLINTEND(misc-use-internal-linkage)
