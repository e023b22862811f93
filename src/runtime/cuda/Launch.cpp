// The plugin sends the program's calls of some CUDA functions here, to the
// functions of the same names after "__warpheat_".

#include "runtime/Dispatch.h"
#include "runtime/Guard.h"
#include "runtime/Hooks.h"
#include "runtime/cuda/Driver.h"

#include <dlfcn.h>

// Older C libraries have these only in libdl, which a program need not link.
#pragma weak dlopen
#pragma weak dlsym

using namespace warpheat;
using namespace warpheat::runtime;

// CUDA's own structures, whose headers need a C++ library.
struct runtime::LaunchAttribute {
  uint32_t Id;
  uint32_t Padding;
  uint32_t Value[16];
};

namespace {

struct FunctionAttributes {
  size_t Sizes[3];
  int MaxThreadsPerBlock;
  int Unused[4];
  int MaxDynamicShared;
  int Carveout;
  /// Room for what later versions add.
  int Later[96];
};

enum FunctionAttribute : uint8_t { MaxDynamicShared = 8, Carveout = 9 };

} // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {
int cudaFuncGetAttributes(FunctionAttributes *Attributes, const void *Stub);
int cudaFuncSetAttribute(const void *Stub, int Attribute, int Value);
int cudaFuncSetCacheConfig(const void *Stub, int Preference);
int cudaGetFuncBySymbol(void **Function, const void *Stub);
int cudaGetLastError();
int cudaLaunchKernel(const void *Stub, Dim3 Grid, Dim3 Block, void **Arguments,
                     size_t SharedBytes, void *Stream);
int cudaLaunchKernelExC(const LaunchConfig *Config, const void *Stub,
                        void **Arguments);
decltype(cudaLaunchKernel) cudaLaunchKernel_ptsz;
decltype(cudaLaunchKernelExC) cudaLaunchKernelExC_ptsz;
int cudaPeekAtLastError();
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

static bool changesOnlySpeed(const LaunchAttribute &Attribute) {
  enum : uint8_t {
    Ignored = 0,
    CacheWindow = 1,
    Cooperative = 2,
    Priority = 8
  };
  return Attribute.Id == Ignored || Attribute.Id == CacheWindow ||
         Attribute.Id == Priority ||
         (Attribute.Id == Cooperative && Attribute.Value[0] == 0);
}

bool backend::allowsVariants(const LaunchConfig &Config) {
  for (unsigned I = 0; I < Config.NumAttributes; ++I)
    if (!changesOnlySpeed(Config.Attributes[I]))
      return false;
  // The legacy stream cannot be captured.
  if (!Config.Stream)
    return true;
  static void *Known;
  auto *Ask = reinterpret_cast<int (*)(void *, int *)>(
      backend::driverFunction("cuStreamIsCapturing", Known));
  int Capturing = 0;
  return Ask && Ask(Config.Stream, &Capturing) == 0 && !Capturing;
}

static void *moduleOf(const void *Stub) {
  static void *Known;
  auto *Ask = reinterpret_cast<int (*)(void **, void *)>(
      backend::driverFunction("cuFuncGetModule", Known));
  void *Function = nullptr;
  void *Module = nullptr;
  return Ask && cudaGetFuncBySymbol(&Function, Stub) == 0 &&
                 Ask(&Module, Function) == 0
             ? Module
             : nullptr;
}

/// A template's stub stands for the kernel of any file that instantiates it,
/// and each of those has its own variables.
static bool sharesVariables(const abi::Kernel &Generic,
                            const abi::Variant &Variant) {
  if (!Generic.NamesVariables)
    return true;
  const void *Own = moduleOf(&Variant);
  return Own && Own == moduleOf(Generic.Stub);
}

/// Loading a kernel may wait for those that are running. A program that cannot
/// have that loads its kernels early, so variants are loaded when they are.
static void loadVariants(abi::Kernel &Generic, uint64_t Bit) {
  if (!(Bit & ~__atomic_load_n(&Generic.Loaded, __ATOMIC_RELAXED)) ||
      cudaPeekAtLastError() != 0)
    return;
  __atomic_fetch_or(&Generic.Loaded, Bit, __ATOMIC_RELAXED);
  FunctionAttributes Unused = {};
  for (uint32_t I = 0; I < Generic.NumVariants; ++I)
    if (Generic.Variants[I].Enabled)
      cudaFuncGetAttributes(&Unused, &Generic.Variants[I]);
  cudaGetLastError();
}

static bool inheritAttributes(const abi::Kernel &Generic,
                              const abi::Variant &Variant,
                              const Launch &Given) {
  FunctionAttributes Wanted = {};
  FunctionAttributes Own = {};
  return cudaFuncGetAttributes(&Wanted, Generic.Stub) == 0 &&
         cudaFuncGetAttributes(&Own, &Variant) == 0 &&
         Given.threadsPerBlock() <=
             static_cast<uint64_t>(Wanted.MaxThreadsPerBlock) &&
         (Own.MaxDynamicShared == Wanted.MaxDynamicShared ||
          cudaFuncSetAttribute(&Variant, MaxDynamicShared,
                               Wanted.MaxDynamicShared) == 0) &&
         (Own.Carveout == Wanted.Carveout ||
          cudaFuncSetAttribute(&Variant, Carveout, Wanted.Carveout) == 0) &&
         (Generic.CachePreference == 0 ||
          cudaFuncSetCacheConfig(&Variant, Generic.CachePreference) == 0);
}

bool backend::prepare(const abi::Kernel &Generic, const abi::Variant &Variant,
                      const Launch &Given) {
  return inheritAttributes(Generic, Variant, Given) &&
         sharesVariables(Generic, Variant);
}

bool backend::launch(const void *Handle, const LaunchConfig &Config,
                     void **Arguments) {
  if (Config.NumAttributes != 0)
    return cudaLaunchKernelExC(&Config, Handle, Arguments) == 0;
  return cudaLaunchKernel(Handle, Config.Grid, Config.Block, Arguments,
                          Config.SharedBytes, Config.Stream) == 0;
}

using RehearseFunction = void(const abi::Rehearsal &);

/// Null unless `optimize` asks for rehearsals. CUDA must have been started.
static RehearseFunction *rehearser() {
  static void *Known;
  void *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  const char *Path =
      !Found && rehearses() ? getenv(abi::InjectionVariable) : nullptr;
  if (void *Timer =
          Path && dlopen ? dlopen(Path, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
    Found = dlsym(Timer, abi::RehearseFunction);
    __atomic_store_n(&Known, Found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<RehearseFunction *>(Found);
}

namespace {

template <typename Callable> struct Rehearsed : abi::Rehearsal {
  const Launch &Given;
  const LaunchConfig &Config;
  uint64_t Bit;
  Callable &StartGeneric;

  static bool takes(const Rehearsal &Self, abi::Variant &Tried) {
    const auto &Own = static_cast<const Rehearsed &>(Self);
    return guardHolds(Tried, Own.Given) &&
           isUsable(*Own.Of, Tried, Own.Given, Own.Bit);
  }
  static bool replay(const Rehearsal &Self, const abi::Variant *Tried) {
    const auto &Own = static_cast<const Rehearsed &>(Self);
    return Tried ? start(*Own.Of, *Tried, Own.Given, Own.Config)
                 : Own.StartGeneric() == 0;
  }
};

} // namespace

template <typename Callable>
static void rehearse(const abi::Kernel &Generic, const Launch &Given,
                     const LaunchConfig &Config, uint64_t Bit,
                     Callable &StartGeneric) {
  auto *Timer = rehearser();
  if (!Timer || cudaPeekAtLastError() != 0 || !backend::allowsVariants(Config))
    return;
  using Own = Rehearsed<Callable>;
  Timer(Own{
      {&Generic, Own::takes, Own::replay}, Given, Config, Bit, StartGeneric});
  cudaGetLastError();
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
                  [&](abi::Kernel &Generic, const Launch &Given,
                      const LaunchConfig &Resolved, uint64_t Bit) {
                    loadVariants(Generic, Bit);
                    rehearse(Generic, Given, Resolved, Bit, StartGeneric);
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

int __warpheat_cudaFuncGetAttributes(FunctionAttributes *Attributes,
                                     const void *Stub) {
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
