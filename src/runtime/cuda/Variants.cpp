// A variant is found by its name, in the module of the generic kernel that
// cudart would launch. So it always uses that kernel's variables, also where
// several files instantiate one template.

#include "runtime/cuda/Variants.h"

#include "runtime/cuda/Driver.h"

#include <stdlib.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int cudaGetFuncBySymbol(void **Function, const void *Stub);

namespace warpheat::runtime {

// CUDA's own structures, whose headers need a C++ library.
struct LaunchAttribute {
  uint32_t Id;
  uint32_t Padding;
  uint32_t Value[16];
};

namespace {

struct DriverLaunchConfig {
  Dim3 Grid;
  Dim3 Block;
  unsigned SharedBytes;
  void *Stream;
  const LaunchAttribute *Attributes;
  unsigned NumAttributes;
};

/// A variant's function in one context, which may be null.
struct Loaded {
  Loaded *Next;
  uint64_t Context;
  void *Function;
};

} // namespace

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
  return Config.SharedBytes <= UINT32_MAX &&
         (!Config.Stream || isKnownNotCapturing(Config.Stream));
}

/// This is the one call of cudart on the way to a variant. It readies the
/// thread's context, and fails only where the program's own launch would fail
/// with the same error.
static void *genericFunction(const abi::Kernel &Generic) {
  void *Function = nullptr;
  return cudaGetFuncBySymbol(&Function, Generic.Stub) == 0 ? Function : nullptr;
}

static void *lookUp(void *Generic, const char *Symbol) {
  static backend::DriverFunction<void **, void *> GetModule = {
      "cuFuncGetModule"};
  static backend::DriverFunction<void **, void *, const char *> GetFunction = {
      "cuModuleGetFunction"};
  void *Module = nullptr;
  void *Function = nullptr;
  return GetModule(&Module, Generic) && GetFunction(&Function, Module, Symbol)
             ? Function
             : nullptr;
}

void *backend::load(const abi::Kernel &Generic, const abi::Variant &Variant) {
  void *GenericFunction = genericFunction(Generic);
  if (!GenericFunction)
    return nullptr;
  const uint64_t Context = currentContext();
  void *Head = __atomic_load_n(&Variant.Functions, __ATOMIC_ACQUIRE);
  for (auto *Each = static_cast<Loaded *>(Head); Each; Each = Each->Next)
    if (Each->Context == Context)
      return Each->Function;
  void *Function = lookUp(GenericFunction, Variant.Symbol);
  // Without a number for the context, a reset could not be noticed.
  auto *Added =
      Context != 0 ? static_cast<Loaded *>(malloc(sizeof(Loaded))) : nullptr;
  if (!Added)
    return Function;
  *Added = {static_cast<Loaded *>(Head), Context, Function};
  if (!__atomic_compare_exchange_n(&Variant.Functions, &Head, Added, false,
                                   __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    free(Added);
  return Function;
}

static backend::DriverFunction<int *, int, void *> GetAttribute = {
    "cuFuncGetAttribute"};

static bool copyAttribute(FunctionAttribute Which, void *From, void *To) {
  static backend::DriverFunction<void *, int, int> SetAttribute = {
      "cuFuncSetAttribute"};
  int Wanted = 0;
  int Current = 0;
  return GetAttribute(&Wanted, Which, From) &&
         GetAttribute(&Current, Which, To) &&
         (Current == Wanted || SetAttribute(To, Which, Wanted));
}

bool backend::prepare(const abi::Kernel &Generic, const abi::Variant &Variant,
                      const Launch &Given) {
  static DriverFunction<void *, int> SetCacheConfig = {"cuFuncSetCacheConfig"};
  void *Function = load(Generic, Variant);
  if (!Function)
    return false;
  void *GenericFunction = genericFunction(Generic);
  int MostThreads = 0;
  return GetAttribute(&MostThreads, MaxThreadsPerBlock, GenericFunction) &&
         Given.threadsPerBlock() <= static_cast<uint64_t>(MostThreads) &&
         copyAttribute(MaxDynamicShared, GenericFunction, Function) &&
         copyAttribute(Carveout, GenericFunction, Function) &&
         (Generic.CachePreference == 0 ||
          SetCacheConfig(Function, Generic.CachePreference));
}

static bool launchFunction(void *Function, const LaunchConfig &Config,
                           void **Arguments) {
  using backend::DriverFunction;
  static DriverFunction<void *, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, unsigned, void *, void **, void **>
      Start = {"cuLaunchKernel"};
  static DriverFunction<const DriverLaunchConfig *, void *, void **, void **>
      StartWithAttributes = {"cuLaunchKernelEx"};
  if (!Function)
    return false;
  const auto &[Grid, Block, SharedBytes, Stream, Attributes, NumAttributes] =
      Config;
  if (NumAttributes == 0)
    return Start(Function, Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y, Block.Z,
                 SharedBytes, Stream, Arguments, nullptr);
  const DriverLaunchConfig Whole = {
      Grid,   Block,      static_cast<unsigned>(SharedBytes),
      Stream, Attributes, NumAttributes};
  return StartWithAttributes(&Whole, Function, Arguments, nullptr);
}

bool backend::launch(const abi::Kernel &Generic, const abi::Variant &Variant,
                     const LaunchConfig &Config, void **Arguments) {
  return launchFunction(load(Generic, Variant), Config, Arguments);
}

bool backend::launchGeneric(const abi::Kernel &Generic,
                            const LaunchConfig &Config, void **Arguments) {
  return launchFunction(genericFunction(Generic), Config, Arguments);
}

} // namespace warpheat::runtime
