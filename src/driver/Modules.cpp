// Loading code may wait for the kernels that are running, and one of those may
// be waiting for the very kernel that is to be launched. So variants are loaded
// only where the plain program loads their generic kernel: when it first looks
// that up or uses it in a context, or with CUDA_MODULE_LOADING=EAGER, when it
// loads the module.

#include "driver/Modules.h"

#include "driver/Driver.h"
#include "driver/Job.h"
#include "runtime/Backend.h"
#include "runtime/Kernels.h"
#include "runtime/LaunchesFile.h"
#include "runtime/System.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unistd.h>
#include <unordered_map>

namespace warpheat::driver {

using runtime::backend::currentContext;

namespace {

struct Kernel {
  /// By context. Null where the kernel has no instance.
  std::map<uint64_t, Instance *> Instances;
  int CachePreference = 0;
};

struct Module {
  explicit Module(Image Code) : Code(std::move(Code)) {}

  const Image Code;
  /// Held while a kernel is loaded, which may take a compile.
  std::mutex Loading;
  /// By architecture: the stem of its files, and its table.
  std::map<unsigned, std::pair<std::string, const abi::ModuleTable *>> Files;
  /// By symbol; guarded by the registry's lock.
  std::map<std::string, Kernel> Kernels;
};

struct KernelHandle {
  std::shared_ptr<Module> Home;
  std::pair<const std::string, Kernel> *Named = nullptr;
  /// Zero for all. A function's handle may be used again after its context has
  /// ended, for a kernel that was found in a way that this library cannot see.
  uint64_t Context = 0;
};

struct Registry {
  /// It is never held during a call of the driver, where a rehearsal may stop
  /// the thread.
  std::shared_mutex Lock;
  std::unordered_map<void *, std::shared_ptr<Module>> Modules;
  std::unordered_map<void *, KernelHandle> Kernels;
};

} // namespace

static Registry &registry() {
  static auto *Only = new Registry;
  return *Only;
}

/// Returns an empty value if there is none.
template <typename Value>
static Value lookUp(const std::unordered_map<void *, Value> &In, void *Handle) {
  const std::shared_lock Held(registry().Lock);
  const auto Found = In.find(Handle);
  return Found == In.end() ? Value() : Found->second;
}

template <typename Value>
static void assign(std::unordered_map<void *, Value> &In, void *Handle,
                   bool IsKnown, Value Given) {
  const std::scoped_lock Held(registry().Lock);
  if (IsKnown)
    In[Handle] = std::move(Given);
  else
    In.erase(Handle);
}

static std::atomic<bool> HasLaunched;

void noteLaunch() {
  if (!HasLaunched.load(std::memory_order_relaxed))
    HasLaunched = true;
}

static bool loadsEagerly() {
  constexpr int Eager = 1;
  int Mode = 0;
  return SUCCEEDS(cuModuleGetLoadingMode, &Mode) && Mode == Eager;
}

static unsigned currentArchitecture() {
  enum : uint8_t { MajorVersion = 75, MinorVersion = 76 };
  const int Device = runtime::backend::currentDevice();
  int Major = 0;
  int Minor = 0;
  CALL_REAL(cuDeviceGetAttribute, &Major, int{MajorVersion}, Device);
  CALL_REAL(cuDeviceGetAttribute, &Minor, int{MinorVersion}, Device);
  return (Major * 10) + Minor;
}

static void saveFactsAtExit() {
  static const pid_t Process = getpid();
  static const char *Pattern = getenv("LLVM_PROFILE_FILE");
  [[maybe_unused]] static const int Registered = atexit([] {
    // A child of fork has its parent's facts.
    if (Pattern && getpid() == Process)
      runtime::saveLaunchFacts(Pattern, 0);
  });
}

/// Returns null if the job has nothing for that kernel on the current GPU.
static const abi::KernelEntry *findEntry(Module &Home,
                                         const std::string &Symbol) {
  const unsigned Architecture = currentArchitecture();
  auto &[Stem, Table] = Home.Files[Architecture];
  const bool Surveys = mode() == abi::DriverMode::Survey;
  if (const std::string Bytes = Stem.empty() ? Home.Code.bytes() : "";
      !Bytes.empty()) {
    Stem = stemOf(Bytes, Architecture);
    if (Surveys)
      saveImage(Stem, Bytes);
    else if (Table = &tableOf(Stem, Bytes); !Table->Obstacle.empty())
      WARPHEAT_WARN("a kernel of %s runs without variants: %s",
                    Home.Code.origin().c_str(), Table->Obstacle.c_str());
  }
  if (Surveys && !Stem.empty())
    saveUse(Stem, Symbol, Home.Code.origin());
  if (!Table)
    return nullptr;
  const auto Found =
      std::ranges::find(Table->Kernels, Symbol, &abi::KernelEntry::Symbol);
  return Found == Table->Kernels.end() ? nullptr : &*Found;
}

static Instance *createInstance(void *Handle, const KernelHandle &Known,
                                uint64_t Context) {
  const abi::KernelEntry *Entry = findEntry(*Known.Home, Known.Named->first);
  if (!Entry)
    return nullptr;
  if (!Entry->Warning.empty())
    WARPHEAT_WARN("%s", Entry->Warning.c_str());
  void *Generic = Handle;
  if (Known.Context == 0 && !SUCCEEDS(cuKernelGetFunction, &Generic, Handle))
    return nullptr;
  auto *Added = new Instance(*Entry, Context, Generic);
  if (Added->Record.NumFields != 0)
    saveFactsAtExit();
  Added->forgetAttributes(Known.Named->second.CachePreference);
  return Added;
}

static Instance *load(void *Handle, const KernelHandle &Known, bool MayWait) {
  const uint64_t Context = currentContext();
  if (Context == 0)
    return nullptr;
  auto &Instances = Known.Named->second.Instances;
  const std::scoped_lock Loading(Known.Home->Loading);
  if (Instances.contains(Context))
    return Instances.at(Context);
  Instance *Added = MayWait ? createInstance(Handle, Known, Context) : nullptr;
  const std::scoped_lock Held(registry().Lock);
  if (Added)
    runtime::addKernel(Added->Record);
  return Instances[Context] = Added;
}

Instance *findInstance(void *Handle) {
  KernelHandle Known;
  {
    Registry &All = registry();
    const uint64_t Context = currentContext();
    const std::shared_lock Held(All.Lock);
    const auto Found = All.Kernels.find(Handle);
    if (Found == All.Kernels.end() ||
        (Found->second.Context != 0 && Found->second.Context != Context))
      return nullptr;
    const auto &Instances = Found->second.Named->second.Instances;
    if (const auto Own = Instances.find(Context); Own != Instances.end())
      return Own->second;
    Known = Found->second;
  }
  return load(Handle, Known, !HasLaunched || !loadsEagerly());
}

static KernelHandle nameKernel(void *Handle, Scope Serves,
                               std::shared_ptr<Module> Home,
                               const char *Symbol) {
  KernelHandle Known;
  if (Home && jobConcerns(Symbol)) {
    Known.Context = Serves == Scope::OneContext ? currentContext() : 0;
    const std::scoped_lock Held(registry().Lock);
    Known.Named = &*Home->Kernels.try_emplace(Symbol).first;
    // Without its context, a function would pass for a library's kernel.
    if (Serves == Scope::AllContexts || Known.Context != 0)
      Known.Home = std::move(Home);
  }
  assign(registry().Kernels, Handle, Known.Home != nullptr, Known);
  return Known;
}

void addKernel(void *Handle, Scope Serves, void *Module, const char *Symbol) {
  nameKernel(Handle, Serves, lookUp(registry().Modules, Module), Symbol);
  findInstance(Handle);
}

void addFunctionOfKernel(void *Function, void *Kernel) {
  const KernelHandle Known = lookUp(registry().Kernels, Kernel);
  nameKernel(Function, Scope::OneContext, Known.Home,
             Known.Home ? Known.Named->first.c_str() : "");
  findInstance(Function);
}

static void loadAllKernels(void *Handle, Scope Serves,
                           const std::shared_ptr<Module> &Home) {
  void *InContext = Handle;
  unsigned Count = 0;
  if ((Serves == Scope::AllContexts &&
       !SUCCEEDS(cuLibraryGetModule, &InContext, Handle)) ||
      !SUCCEEDS(cuModuleGetFunctionCount, &Count, InContext))
    return;
  std::vector<void *> Functions(Count);
  if (!SUCCEEDS(cuModuleEnumerateFunctions, Functions.data(), Count, InContext))
    return;
  for (void *Function : Functions)
    if (const char *Symbol = nullptr;
        SUCCEEDS(cuFuncGetName, &Symbol, Function))
      if (const KernelHandle Known =
              nameKernel(Function, Scope::OneContext, Home, Symbol);
          Known.Home)
        load(Function, Known, /*MayWait=*/true);
}

void addModule(void *Handle, Scope Serves, std::optional<Image> Code) {
  const auto Added =
      Code ? std::make_shared<Module>(std::move(*Code)) : nullptr;
  assign(registry().Modules, Handle, Added != nullptr, Added);
  if (Added && loadsEagerly())
    loadAllKernels(Handle, Serves, Added);
}

void addModuleOfLibrary(void *Module, void *Library) {
  const auto Known = lookUp(registry().Modules, Library);
  assign(registry().Modules, Module, Known != nullptr, Known);
}

void removeModule(void *Handle) {
  const std::shared_ptr<Module> Gone = lookUp(registry().Modules, Handle);
  if (!Gone)
    return;
  {
    const std::scoped_lock Held(registry().Lock);
    std::erase_if(registry().Modules,
                  [&](const auto &Next) { return Next.second == Gone; });
    std::erase_if(registry().Kernels,
                  [&](const auto &Next) { return Next.second.Home == Gone; });
  }
  for (const auto &[Symbol, Own] : Gone->Kernels)
    for (const auto &[Context, Loaded] : Own.Instances)
      if (Loaded)
        Loaded->unload();
}

static void forgetAttributes(void *Handle, std::optional<int> Preference) {
  const KernelHandle Known = lookUp(registry().Kernels, Handle);
  if (!Known.Home)
    return;
  const std::scoped_lock Loading(Known.Home->Loading);
  auto &[Instances, CachePreference] = Known.Named->second;
  CachePreference = Preference.value_or(CachePreference);
  for (const auto &[Context, Loaded] : Instances)
    if (Loaded)
      Loaded->forgetAttributes(CachePreference);
}

void noteAttributeChange(void *Handle) {
  forgetAttributes(Handle, std::nullopt);
}

void noteCachePreference(void *Handle, int Preference) {
  forgetAttributes(Handle, Preference);
}

} // namespace warpheat::driver
