// Loading code may wait for the running kernels, and one of those may be
// waiting for the very kernel that is to be launched. So variants are loaded
// only where the plain program loads their generic kernel: when it first looks
// that kernel up or uses it in a context, or with CUDA_MODULE_LOADING=EAGER,
// when it loads the module.

#include "driver/Modules.h"

#include "driver/Driver.h"
#include "driver/Job.h"
#include "driver/jit/Records.h"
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
  /// Maps each context to the kernel's instance there, which may be null.
  std::map<uint64_t, Instance *> Instances;
  int CachePreference = 0;
};

struct Module {
  explicit Module(Image Code) : Code(std::move(Code)) {}

  const Image Code;
  /// Held while a kernel is loaded, which may take a compile.
  std::mutex Loading;
  /// Maps each architecture to the stem of the module's files, and its table.
  std::map<unsigned, std::pair<std::string, const abi::ModuleTable *>> Files;
  /// Maps symbols to kernels. The registry's lock guards this.
  std::map<std::string, Kernel> Kernels;
};

struct KernelHandle {
  std::shared_ptr<Module> Owner;
  std::pair<const std::string, Kernel> *Entry = nullptr;
  /// The context in which the handle is valid, or zero for all. After a context
  /// has ended, a function's handle may be reused for a kernel that was looked
  /// up in a way that this library cannot see.
  uint64_t Context = 0;
};

struct Registry {
  /// This is never held during a call of the driver, where a rehearsal may stop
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

/// Returns the value for \p Handle, or an empty value if there is none.
template <typename Value>
static Value lookUp(const std::unordered_map<void *, Value> &In, void *Handle) {
  const std::shared_lock Held(registry().Lock);
  const auto Found = In.find(Handle);
  return Found == In.end() ? Value() : Found->second;
}

template <typename Value>
static void assign(std::unordered_map<void *, Value> &In, void *Handle,
                   bool IsKnown, Value NewValue) {
  const std::scoped_lock Held(registry().Lock);
  if (IsKnown)
    In[Handle] = std::move(NewValue);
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

static void saveFactsAtExit() {
  static const pid_t Process = getpid();
  static const char *Pattern = getenv("LLVM_PROFILE_FILE");
  [[maybe_unused]] static const int Registered = atexit([] {
    // A forked child has its parent's facts, and must not save them again.
    if (Pattern && getpid() == Process)
      runtime::saveLaunchFacts(Pattern, 0);
  });
}

/// Returns null if the job has nothing for that kernel on the current GPU.
static const abi::KernelEntry *findEntry(Module &Owner,
                                         const std::string &Symbol) {
  const unsigned Architecture =
      architectureOf(runtime::backend::currentDevice());
  auto &[Stem, Table] = Owner.Files[Architecture];
  const bool Surveys = mode() == abi::DriverMode::Survey;
  if (const std::string Bytes =
          Stem.empty() ? recordedPtxOr(Owner.Code.bytes()) : "";
      !Bytes.empty()) {
    Stem = stemOf(Bytes, Architecture);
    if (Surveys)
      saveImage(Stem, Bytes);
    else if (Table = &tableOf(Stem, Bytes); !Table->Obstacle.empty())
      WARPHEAT_WARN("a kernel of %s runs without variants: %s",
                    Owner.Code.origin().c_str(), Table->Obstacle.c_str());
  }
  if (Surveys && !Stem.empty())
    saveUse(Stem, Symbol, Owner.Code.origin());
  if (!Table)
    return nullptr;
  const auto Found =
      std::ranges::find(Table->Kernels, Symbol, &abi::KernelEntry::Symbol);
  return Found == Table->Kernels.end() ? nullptr : &*Found;
}

static Instance *createInstance(void *Handle, const KernelHandle &Record,
                                uint64_t Context) {
  const abi::KernelEntry *Entry = findEntry(*Record.Owner, Record.Entry->first);
  if (!Entry)
    return nullptr;
  if (!Entry->Warning.empty())
    WARPHEAT_WARN("%s", Entry->Warning.c_str());
  void *Generic = Handle;
  if (Record.Context == 0 && !SUCCEEDS(cuKernelGetFunction, &Generic, Handle))
    return nullptr;
  auto *Added = new Instance(*Entry, Context, Generic);
  if (Added->Record.NumFields != 0)
    saveFactsAtExit();
  Added->forgetAttributes(Record.Entry->second.CachePreference);
  return Added;
}

static Instance *load(void *Handle, const KernelHandle &Record, bool MayWait) {
  const uint64_t Context = currentContext();
  if (Context == 0)
    return nullptr;
  auto &Instances = Record.Entry->second.Instances;
  const std::scoped_lock Loading(Record.Owner->Loading);
  if (Instances.contains(Context))
    return Instances.at(Context);
  Instance *Added = MayWait ? createInstance(Handle, Record, Context) : nullptr;
  const std::scoped_lock Held(registry().Lock);
  if (Added)
    runtime::addKernel(Added->Record);
  return Instances[Context] = Added;
}

Instance *findInstance(void *Handle) {
  KernelHandle Record;
  {
    Registry &All = registry();
    const uint64_t Context = currentContext();
    const std::shared_lock Held(All.Lock);
    const auto Found = All.Kernels.find(Handle);
    if (Found == All.Kernels.end() ||
        (Found->second.Context != 0 && Found->second.Context != Context))
      return nullptr;
    const auto &Instances = Found->second.Entry->second.Instances;
    if (const auto Entry = Instances.find(Context); Entry != Instances.end())
      return Entry->second;
    Record = Found->second;
  }
  return load(Handle, Record, !HasLaunched || !loadsEagerly());
}

static KernelHandle nameKernel(void *Handle, Scope Serves,
                               std::shared_ptr<Module> Owner,
                               const char *Symbol) {
  KernelHandle Record;
  if (Owner && jobConcerns(Symbol)) {
    Record.Context = Serves == Scope::OneContext ? currentContext() : 0;
    const std::scoped_lock Held(registry().Lock);
    Record.Entry = &*Owner->Kernels.try_emplace(Symbol).first;
    // Without its context, a function would be mistaken for a library's kernel.
    if (Serves == Scope::AllContexts || Record.Context != 0)
      Record.Owner = std::move(Owner);
  }
  assign(registry().Kernels, Handle, Record.Owner != nullptr, Record);
  return Record;
}

void addKernel(void *Handle, Scope Serves, void *Module, const char *Symbol) {
  nameKernel(Handle, Serves, lookUp(registry().Modules, Module), Symbol);
  findInstance(Handle);
}

void addFunctionOfKernel(void *Function, void *Kernel) {
  const KernelHandle Record = lookUp(registry().Kernels, Kernel);
  nameKernel(Function, Scope::OneContext, Record.Owner,
             Record.Owner ? Record.Entry->first.c_str() : "");
  findInstance(Function);
}

static void loadAllKernels(void *Handle, Scope Serves,
                           const std::shared_ptr<Module> &Owner) {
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
      if (const KernelHandle Record =
              nameKernel(Function, Scope::OneContext, Owner, Symbol);
          Record.Owner)
        load(Function, Record, /*MayWait=*/true);
}

void addModule(void *Handle, Scope Serves, std::optional<Image> Code) {
  const auto Added =
      Code ? std::make_shared<Module>(std::move(*Code)) : nullptr;
  assign(registry().Modules, Handle, Added != nullptr, Added);
  if (Added && loadsEagerly())
    loadAllKernels(Handle, Serves, Added);
}

void addModuleOfLibrary(void *Module, void *Library) {
  const auto Record = lookUp(registry().Modules, Library);
  assign(registry().Modules, Module, Record != nullptr, Record);
}

void removeModule(void *Handle) {
  const std::shared_ptr<Module> Removed = lookUp(registry().Modules, Handle);
  if (!Removed)
    return;
  {
    const std::scoped_lock Held(registry().Lock);
    std::erase_if(registry().Modules,
                  [&](const auto &Next) { return Next.second == Removed; });
    std::erase_if(registry().Kernels, [&](const auto &Next) {
      return Next.second.Owner == Removed;
    });
  }
  for (const auto &[Symbol, State] : Removed->Kernels)
    for (const auto &[Context, Loaded] : State.Instances)
      if (Loaded)
        Loaded->unload();
}

static void forgetAttributes(void *Handle, std::optional<int> Preference) {
  const KernelHandle Record = lookUp(registry().Kernels, Handle);
  if (!Record.Owner)
    return;
  const std::scoped_lock Loading(Record.Owner->Loading);
  auto &[Instances, CachePreference] = Record.Entry->second;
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
