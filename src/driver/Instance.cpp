// A variant lives in a side module, but must use the variables of the program's
// module. It reaches global ones through a table of their addresses.
//
// Constant variables are fast only in the module's own constant bank, so the
// side module has copies, with the same initial values. The program can change
// an original only after it has asked for its address. From then on, each
// launch is preceded by a copy in the same stream, which works however the
// program wrote the original. Only one stream may use the copies, since another
// stream could write older values just before a kernel reads them.

#include "driver/Instance.h"

#include "driver/Driver.h"
#include "runtime/cuda/Variants.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace warpheat {

const runtime::Functions *runtime::functionsOf(const abi::Kernel &Kernel) {
  return &driver::Instance::of(Kernel).Loaded;
}

bool runtime::runsInClusters(const abi::Kernel &Kernel) {
  return driver::Instance::of(Kernel).runsInClusters();
}

bool runtime::backend::refreshVariables(const abi::Kernel &Generic,
                                        const abi::Variant &Variant,
                                        void *Stream) {
  return driver::Instance::of(Generic).refreshConstants(Variant, Stream);
}

int runtime::backend::currentDevice() {
  int Device = -1;
  return SUCCEEDS(cuCtxGetDevice, &Device) ? Device : -1;
}

namespace driver {

std::atomic<bool> &exposureOf(const std::string &Variable) {
  static auto &Lock = *new std::mutex;
  static auto &ByName = *new std::map<std::string, std::atomic<bool>>;
  const std::scoped_lock Held(Lock);
  return ByName[Variable];
}

static bool findVariable(void *Module, const std::string &Name,
                         uint64_t &Address, size_t &Size) {
  return SUCCEEDS(cuModuleGetGlobal_v2, &Address, &Size, Module, Name.c_str());
}

/// Fills in the side module's table of addresses. The copy has a stream of its
/// own, so that it waits for none of the program's work.
static bool passAddresses(const abi::SideModule &Side, void *Original,
                          void *Module) {
  std::vector<uint64_t> Addresses;
  size_t Size = 0;
  for (const std::string &Name : Side.Globals)
    if (!findVariable(Original, Name, Addresses.emplace_back(), Size))
      return false;
  if (Addresses.empty())
    return true;
  constexpr unsigned NonBlocking = 1;
  uint64_t Table = 0;
  void *Stream = nullptr;
  if (!findVariable(Module, abi::AddressTable, Table, Size) ||
      !SUCCEEDS(cuStreamCreate, &Stream, NonBlocking))
    return false;
  const bool Passed = SUCCEEDS(cuMemcpyHtoDAsync_v2, Table, Addresses.data(),
                               Addresses.size() * sizeof(uint64_t), Stream) &&
                      SUCCEEDS(cuStreamSynchronize, Stream);
  CALL_REAL(cuStreamDestroy_v2, Stream);
  return Passed;
}

Instance::LoadedModule Instance::load(const abi::SideModule &Side,
                                      void *Original) {
  LoadedModule Result;
  if (!SUCCEEDS(cuModuleLoadData, &Result.Handle, Side.Code.c_str()))
    return {};
  auto FindCopy = [&](const std::string &Name) {
    ConstantCopy &Next = Result.Constants.emplace_back();
    Next.IsExposed = &exposureOf(Name);
    return findVariable(Original, Name, Next.Original, Next.Size) &&
           findVariable(Result.Handle, Name, Next.Copy, Next.Size);
  };
  if (passAddresses(Side, Original, Result.Handle) &&
      std::ranges::all_of(Side.Constants, FindCopy))
    return Result;
  CALL_REAL(cuModuleUnload, Result.Handle);
  return {};
}

Instance::Instance(const abi::KernelEntry &Entry, uint64_t Context,
                   void *Generic)
    : Entry(Entry), Descriptor(Entry.Descriptor),
      Record(abi::openDescriptor({this, Descriptor.data()})) {
  // The thread may be capturing a graph, which these calls must not end.
  constexpr int Relaxed = 2;
  int CaptureMode = Relaxed;
  CALL_REAL(cuThreadExchangeStreamCaptureMode, &CaptureMode);
  void *Original = nullptr;
  CALL_REAL(cuFuncGetModule, &Original, Generic);
  for (const abi::SideModule &Side : Entry.Modules)
    SideModules.push_back(load(Side, Original));
  for (const abi::Variant &Variant :
       std::span(Record.Variants, Record.NumVariants)) {
    void *Function = nullptr;
    void *Module = moduleOf(Variant).Handle;
    const bool Found = Module && SUCCEEDS(cuModuleGetFunction, &Function,
                                          Module, Variant.Symbol);
    VariantFunctions.push_back(Found ? Function : nullptr);
  }
  CALL_REAL(cuThreadExchangeStreamCaptureMode, &CaptureMode);
  if (std::ranges::count(VariantFunctions, nullptr) != 0)
    WARPHEAT_WARN("%s runs without some variants: the driver cannot load them",
                  Record.Name);

  Loaded = {nullptr, Context, Generic, VariantFunctions.data()};
}

void Instance::forgetAttributes(int CachePreference) {
  ClusterWidth = -1;
  Record.CachePreference = CachePreference;
  runtime::forgetPreparation(Record);
}

/// This library sees each attribute being set, so the answer can be cached.
bool Instance::runsInClusters() const {
  if (int Width = 0; ClusterWidth < 0) {
    CALL_REAL(cuFuncGetAttribute, &Width, int{runtime::ClusterWidth},
              Loaded.Generic);
    ClusterWidth = Width;
  }
  return ClusterWidth != 0;
}

void Instance::unload() {
  if (runtime::backend::currentContext() != Loaded.Context)
    return;
  std::ranges::fill(VariantFunctions, nullptr);
  for (LoadedModule &Module : SideModules)
    if (Module.Handle)
      CALL_REAL(cuModuleUnload, std::exchange(Module, {}).Handle);
}

bool Instance::ownsCopies(void *Stream) const {
  // One handle names each thread's own stream, and two name the legacy stream.
  enum : uint8_t { Legacy = 1, PerThread = 2 };
  auto Name = std::max<uintptr_t>(reinterpret_cast<uintptr_t>(Stream), Legacy);
  if (Name == PerThread)
    Name = (uintptr_t{1} << 63) | syscall(SYS_gettid);
  uintptr_t Owner = 0;
  return CopiesOwner.compare_exchange_strong(Owner, Name) || Owner == Name;
}

bool Instance::refreshConstants(const abi::Variant &Variant,
                                void *Stream) const {
  return std::ranges::all_of(
      moduleOf(Variant).Constants, [&](const ConstantCopy &Next) {
        return !*Next.IsExposed || (ownsCopies(Stream) &&
                                    SUCCEEDS(cuMemcpyDtoDAsync_v2, Next.Copy,
                                             Next.Original, Next.Size, Stream));
      });
}

} // namespace driver
} // namespace warpheat
