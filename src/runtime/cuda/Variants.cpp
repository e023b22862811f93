#include "runtime/cuda/Variants.h"

#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Functions.h"

namespace warpheat::runtime {

/// Programmatic dependent launch is harmless too: such a kernel waits for its
/// predecessor by itself, and a variant moves no access across that wait.
static bool changesOnlySpeed(const LaunchAttribute &Attribute) {
  enum : uint8_t {
    Ignored = 0,
    CacheWindow = 1,
    Cooperative = 2,
    ProgrammaticLaunch = 6,
    Priority = 8
  };
  return Attribute.Id == Ignored || Attribute.Id == CacheWindow ||
         Attribute.Id == ProgrammaticLaunch || Attribute.Id == Priority ||
         (Attribute.Id == Cooperative && Attribute.Value[0] == 0);
}

static backend::DriverFunction<int *, int, void *> GetAttribute = {
    "cuFuncGetAttribute"};

bool backend::load(const abi::Kernel &Generic) { return functionsOf(Generic); }

bool backend::allowsVariants(const abi::Kernel &Generic,
                             const LaunchConfig &Config) {
  for (unsigned I = 0; I < Config.NumAttributes; ++I)
    if (!changesOnlySpeed(Config.Attributes[I]))
      return false;
  // The legacy stream cannot be captured.
  return Config.SharedBytes <= UINT32_MAX &&
         (!Config.Stream || isKnownNotCapturing(Config.Stream)) &&
         !runsInClusters(Generic);
}

static bool copyAttribute(FunctionAttribute Attribute, void *From, void *To) {
  static backend::DriverFunction<void *, int, int> SetAttribute = {
      "cuFuncSetAttribute"};
  int Value = 0;
  int Current = 0;
  return GetAttribute(&Value, Attribute, From) &&
         GetAttribute(&Current, Attribute, To) &&
         (Current == Value || SetAttribute(To, Attribute, Value));
}

bool backend::prepare(const abi::Kernel &Generic, const abi::Variant &Variant,
                      const Launch &Request) {
  static DriverFunction<void *, int> SetCacheConfig = {"cuFuncSetCacheConfig"};
  void *Function = functionsOf(Generic)->of(Generic, Variant);
  if (!Function)
    return false;
  void *GenericFunction = functionsOf(Generic)->Generic;
  int MaxThreads = 0;
  return GetAttribute(&MaxThreads, MaxThreadsPerBlock, GenericFunction) &&
         Request.threadsPerBlock() <= static_cast<uint64_t>(MaxThreads) &&
         copyAttribute(MaxDynamicShared, GenericFunction, Function) &&
         copyAttribute(Carveout, GenericFunction, Function) &&
         (Generic.CachePreference == 0 ||
          SetCacheConfig(Function, Generic.CachePreference));
}

int backend::occupancy(const abi::Kernel &Generic, const abi::Variant *Variant,
                       int Threads, size_t SharedBytes) {
  static DriverFunction<int *, void *, int, size_t> GetOccupancy = {
      "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  const Functions &Loaded = *functionsOf(Generic);
  void *Function = Variant ? Loaded.of(Generic, *Variant) : Loaded.Generic;
  int Blocks = 0;
  return Function && GetOccupancy(&Blocks, Function, Threads, SharedBytes)
             ? Blocks
             : 0;
}

bool backend::launch(const abi::Kernel &Generic, const abi::Variant &Variant,
                     const LaunchConfig &Config, void **Arguments) {
  static DriverFunction<void *, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, unsigned, void *, void **, void **>
      Start = {"cuLaunchKernel"};
  static DriverFunction<const DriverLaunchConfig *, void *, void **, void **>
      StartWithAttributes = {"cuLaunchKernelEx"};
  void *Function = functionsOf(Generic)->of(Generic, Variant);
  if (!Function)
    return false;
  const auto &[Grid, Block, SharedBytes, Stream, Attributes, NumAttributes] =
      Config;
  if (NumAttributes == 0)
    return Start(Function, Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y, Block.Z,
                 SharedBytes, Stream, Arguments, nullptr);
  const DriverLaunchConfig DriverConfig = {
      Grid,   Block,      static_cast<unsigned>(SharedBytes),
      Stream, Attributes, NumAttributes};
  return StartWithAttributes(&DriverConfig, Function, Arguments, nullptr);
}

uint64_t backend::findVariable(const abi::Kernel &Generic,
                               const abi::Variant *Variant,
                               const char *Symbol) {
  static DriverFunction<void **, void *> GetModule = {"cuFuncGetModule"};
  static DriverFunction<uint64_t *, size_t *, void *, const char *> GetGlobal =
      {"cuModuleGetGlobal_v2"};
  void *Module = nullptr;
  uint64_t Address = 0;
  const Functions &Loaded = *functionsOf(Generic);
  void *Function = Variant ? Loaded.of(Generic, *Variant) : Loaded.Generic;
  return Function && GetModule(&Module, Function) &&
                 GetGlobal(&Address, nullptr, Module, Symbol)
             ? Address
             : 0;
}

int backend::countRegisters(const abi::Kernel &Generic,
                            const abi::Variant &Variant) {
  void *Function = functionsOf(Generic)->of(Generic, Variant);
  int Count = 0;
  return Function && GetAttribute(&Count, NumRegisters, Function) ? Count : 0;
}

abi::RehearseFunction *backend::rehearser() {
  return findRehearser(getenv(abi::InjectionVariable), abi::RehearseCuda);
}

} // namespace warpheat::runtime
