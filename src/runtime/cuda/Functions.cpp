// CUDA loads a kernel when it is first used, and loading may wait for the
// kernels that are running. A program in which one kernel waits for another
// must therefore load both beforehand, by any call that names them. Loading a
// variant later would deadlock it.
//
// So variants are loaded only together with their generic kernel, when the
// plain program might wait too. If a call that Warpheat did not see has loaded
// the generic kernel, it runs without variants.
//
// A variant is found by its name, in the module of the generic kernel that
// cudart would launch. So it always uses that kernel's variables, also where
// several files instantiate one template.

#include "runtime/cuda/Functions.h"

#include "runtime/Backend.h"
#include "runtime/Kernels.h"
#include "runtime/Support.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Variants.h"

// These fail only where the program's own call would fail with the same error.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cudaGetFuncBySymbol(void **Function, const void *Stub);
/// CUDA 12.0 does not have it.
__attribute__((weak)) int cudaGetKernel(void **Kernel, const void *Stub);
int cudaSetDevice(int Device);
}
// NOLINTEND(readability-identifier-naming)

namespace warpheat::runtime {

using backend::DriverFunction;

namespace {

/// The functions in a kernel's module, as they were before any was loaded here.
class ModuleContents {
public:
  explicit ModuleContents(const abi::Kernel &Kernel);

  /// Returns true if the generic kernel was loaded already, and false if it was
  /// not or the driver cannot tell.
  bool hadGeneric() const { return HadGeneric; }
  bool isLoaded(const char *Symbol) const;

private:
  Buffer Handles;
  unsigned Count = 0;
  bool HadGeneric = false;
};

} // namespace

ModuleContents::ModuleContents(const abi::Kernel &Kernel) {
  static DriverFunction<void **, void *> GetLibrary = {"cuKernelGetLibrary"};
  static DriverFunction<const char **, void *> GetName = {"cuKernelGetName"};
  static DriverFunction<void **, void *> GetModule = {"cuLibraryGetModule"};
  static DriverFunction<unsigned *, void *> GetCount = {
      "cuModuleGetFunctionCount"};
  static DriverFunction<void *, unsigned, void *> List = {
      "cuModuleEnumerateFunctions"};
  void *Handle = nullptr;
  void *Library = nullptr;
  void *Module = nullptr;
  const char *Name = nullptr;
  HadGeneric = cudaGetKernel && backend::findInDriver(GetLibrary.Name) &&
               cudaGetKernel(&Handle, Kernel.Stub) == 0 &&
               GetName(&Name, Handle) && GetLibrary(&Library, Handle) &&
               GetModule(&Module, Library) && GetCount(&Count, Module) &&
               Handles.grow(Count * sizeof(void *)) &&
               List(Handles.at(), Count, Module) && isLoaded(Name);
}

bool ModuleContents::isLoaded(const char *Symbol) const {
  static DriverFunction<const char **, void *> GetName = {"cuFuncGetName"};
  static DriverFunction<int *, void *> IsLoaded = {"cuFuncIsLoaded"};
  for (unsigned I = 0; I < Count; ++I) {
    void *Function = reinterpret_cast<void **>(Handles.at())[I];
    const char *Name = nullptr;
    if (int State = 0; GetName(&Name, Function) && strcmp(Name, Symbol) == 0)
      return IsLoaded(&State, Function) && State != 0;
  }
  return false;
}

static Functions *load(const abi::Kernel &Kernel, uint64_t Context) {
  static DriverFunction<void **, void *> GetModule = {"cuFuncGetModule"};
  static DriverFunction<void **, void *, const char *> GetFunction = {
      "cuModuleGetFunction"};
  const ModuleContents Before(Kernel);
  void *Generic = nullptr;
  void *Module = nullptr;
  if (cudaGetFuncBySymbol(&Generic, Kernel.Stub) != 0 ||
      !GetModule(&Module, Generic))
    return nullptr;
  auto *Loaded = static_cast<Functions *>(
      calloc(1, sizeof(Functions) + (Kernel.NumVariants * sizeof(void *))));
  if (!Loaded)
    return nullptr;
  *Loaded = {nullptr, Context, Generic, reinterpret_cast<void **>(Loaded + 1)};
  for (uint32_t I = 0; I < Kernel.NumVariants; ++I) {
    const abi::Variant &Variant = Kernel.Variants[I];
    if ((Variant.Enabled || rehearses()) &&
        (!Before.hadGeneric() || Before.isLoaded(Variant.Symbol)) &&
        !GetFunction(&Loaded->Variants[I], Module, Variant.Symbol))
      Loaded->Variants[I] = nullptr;
  }
  return Loaded;
}

static Functions *find(const abi::Kernel &Kernel, uint64_t Context) {
  auto *Entry = static_cast<Functions *>(
      __atomic_load_n(&Kernel.Functions, __ATOMIC_ACQUIRE));
  while (Entry && Entry->Context != Context)
    Entry = Entry->Next;
  return Entry;
}

const Functions *functionsOf(const abi::Kernel &Kernel) {
  uint64_t Context = backend::currentContext();
  // A thread has no context at first, nor after a reset.
  if (Context == 0 && cudaSetDevice(backend::currentDevice()) == 0)
    Context = backend::currentContext();
  if (Context == 0)
    return nullptr;
  if (const Functions *Known = find(Kernel, Context))
    return Known;

  // Without the lock, a second thread would find the generic kernel loaded, and
  // skip the variants.
  static os::Mutex Loading;
  Loading.lock();
  Functions *Result = find(Kernel, Context);
  if (Functions *Added = Result ? nullptr : load(Kernel, Context)) {
    Added->Next = static_cast<Functions *>(Kernel.Functions);
    forgetPreparation(Kernel);
    __atomic_store_n(&Kernel.Functions, Added, __ATOMIC_RELEASE);
    Result = Added;
  }
  Loading.unlock();
  return Result;
}

/// A variant that is built in shares its kernel's module, and so its variables.
bool backend::refreshVariables(const abi::Kernel & /*Generic*/,
                               const abi::Variant & /*Variant*/,
                               void * /*Stream*/) {
  return true;
}

/// Any file may set a cluster size through the driver at any time, so each
/// launch queries it.
bool runsInClusters(const abi::Kernel &Kernel) {
  static DriverFunction<int *, int, void *> GetAttribute = {
      "cuFuncGetAttribute"};
  int Width = 0;
  return GetAttribute(&Width, ClusterWidth, functionsOf(Kernel)->Generic) &&
         Width != 0;
}

} // namespace warpheat::runtime
