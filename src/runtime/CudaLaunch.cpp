// The plugin sends the program's calls of some CUDA functions here, to the
// functions of the same names after "__warpheat_".
//
// A launch goes to the kernel's first variant whose guard holds, and else goes
// on as the program made it. The generic kernel also takes what a guard cannot
// vouch for: a captured launch, whose arguments may be changed later, and a
// launch with attributes that tie blocks or kernels to each other.

#include "abi/HostHooks.h"
#include "runtime/Backend.h"
#include "runtime/Guard.h"
#include "runtime/Hooks.h"
#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"

using namespace warpheat;
using namespace warpheat::runtime;

namespace {

// CUDA's own structures, whose headers need a C++ library.
struct Dim3 {
  uint32_t X, Y, Z;
};

struct LaunchAttribute {
  uint32_t Id;
  uint32_t Padding;
  uint32_t Value[16];
};

struct LaunchConfig {
  Dim3 Grid;
  Dim3 Block;
  size_t SharedBytes;
  void *Stream;
  const LaunchAttribute *Attributes;
  unsigned NumAttributes;
};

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
enum class DefaultStream : uint8_t { Legacy, PerThread };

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

static bool allowsVariants(const LaunchConfig &Config) {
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

/// Zero if the kernel gets no variants on the current device.
static uint64_t deviceBit(const abi::Kernel &Of) {
  const int Device = Of.NumVariants != 0 ? backend::currentDevice() : -1;
  return Device >= 0 && Device < 64 ? uint64_t{1} << Device : 0;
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

/// False if the variant has no code for this device, or if the generic kernel
/// would refuse the block, which is the same in all launches of a variant.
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

static bool isUsable(const abi::Kernel &Generic, abi::Variant &Variant,
                     const Launch &Given, uint64_t Bit) {
  if (!(__atomic_load_n(&Variant.Prepared, __ATOMIC_ACQUIRE) & Bit)) {
    if (inheritAttributes(Generic, Variant, Given) &&
        sharesVariables(Generic, Variant))
      __atomic_fetch_or(&Variant.Usable, Bit, __ATOMIC_RELAXED);
    else
      __atomic_fetch_and(&Variant.Usable, ~Bit, __ATOMIC_RELAXED);
    __atomic_fetch_or(&Variant.Prepared, Bit, __ATOMIC_RELEASE);
  }
  return __atomic_load_n(&Variant.Usable, __ATOMIC_RELAXED) & Bit;
}

static bool start(const abi::Kernel &Generic, const abi::Variant &Variant,
                  const Launch &Given, LaunchConfig Config) {
  void *Arguments[abi::MaxArguments + 1];
  for (unsigned I = 0; I < Generic.NumArguments; ++I)
    Arguments[I] = Given.Arguments[I];
  uint32_t GridWidth = Config.Grid.X;
  Arguments[Generic.NumArguments] = &GridWidth;

  const auto [Grid, Block] = shapeFor(Variant, Given);
  Config.Grid = {Grid[0], Grid[1], Grid[2]};
  Config.Block = {Block[0], Block[1], Block[2]};
  Config.SharedBytes = sharedBytesFor(Variant, Config.SharedBytes);
  if (Config.NumAttributes != 0)
    return cudaLaunchKernelExC(&Config, &Variant, Arguments) == 0;
  return cudaLaunchKernel(&Variant, Config.Grid, Config.Block, Arguments,
                          Config.SharedBytes, Config.Stream) == 0;
}

/// Returns the variant that was launched, or null. The program must never see
/// an error of these calls, and clearing one would clear its own; so nothing is
/// tried while one is waiting to be read.
static const abi::Variant *startVariant(const abi::Kernel &Generic,
                                        const Launch &Given,
                                        const LaunchConfig &Config,
                                        uint64_t Bit) {
  for (uint32_t I = 0; I < Generic.NumVariants; ++I) {
    abi::Variant &Variant = Generic.Variants[I];
    if (!Variant.Enabled || !guardHolds(Variant, Given))
      continue;
    if (cudaPeekAtLastError() != 0)
      return nullptr;
    const bool Allowed = allowsVariants(Config);
    if (Allowed && isUsable(Generic, Variant, Given, Bit) &&
        start(Generic, Variant, Given, Config))
      return &Variant;
    cudaGetLastError();
    if (!Allowed)
      return nullptr;
  }
  return nullptr;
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
  if (!Timer || cudaPeekAtLastError() != 0 || !allowsVariants(Config))
    return;
  using Own = Rehearsed<Callable>;
  Timer(Own{
      {&Generic, Own::takes, Own::replay}, Given, Config, Bit, StartGeneric});
  cudaGetLastError();
}

static void *resolve(void *Stream, DefaultStream Default) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): cudaStreamPerThread.
  auto *PerThread = reinterpret_cast<void *>(2);
  return !Stream && Default == DefaultStream::PerThread ? PerThread : Stream;
}

void __warpheat_after_launch(int Result, void *Stream, uint32_t Form) {
  if (Stream && (Form & abi::InLaunchConfig))
    Stream = static_cast<LaunchConfig *>(Stream)->Stream;
  afterLaunch(Result == 0, resolve(Stream, Form & abi::NullIsPerThread
                                               ? DefaultStream::PerThread
                                               : DefaultStream::Legacy));
}

template <typename Callable>
static int dispatch(const void *Stub, LaunchConfig Config, void **Arguments,
                    DefaultStream Default, Callable StartGeneric) {
  abi::Kernel *Known = findKernel(Stub);
  if (!Known || (!Arguments && Known->NumArguments != 0))
    return StartGeneric();
  Config.Stream = resolve(Config.Stream, Default);

  const Launch Given = {{{Config.Grid.X, Config.Grid.Y, Config.Grid.Z},
                         {Config.Block.X, Config.Block.Y, Config.Block.Z}},
                        Arguments};
  const abi::Variant *Taken = nullptr;
  if (const uint64_t Bit = Known->GenericOnly ? 0 : deviceBit(*Known)) {
    loadVariants(*Known, Bit);
    rehearse(*Known, Given, Config, Bit, StartGeneric);
    Taken = startVariant(*Known, Given, Config, Bit);
  }
  const int Result = Taken ? 0 : StartGeneric();
  if (Result == 0 && Known->NumFields != 0)
    recordLaunch(*Known, Given);
  logLaunch(*Known, Taken);
  return Result;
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
