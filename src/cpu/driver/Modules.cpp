// Loads and unloads modules, and finds their functions and variables. As on a
// GPU, a function is compiled only when it is first needed.

#include "cpu/driver/Modules.h"

#include "cpu/cudart/Registry.h"
#include "cpu/driver/Images.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

namespace {

struct LoadedModule {
  ModuleOwner Owner;
  CUcontext Context;
  std::vector<CUfunction> Functions;
};

} // namespace

static std::map<CUmodule, LoadedModule> Modules;

static CUfunction asHandle(const void *Stub) {
  return static_cast<CUfunction>(const_cast<void *>(Stub));
}

static bool loadsEagerly() {
  static const bool IsEager =
      StringRef(std::getenv("CUDA_MODULE_LOADING")) == "EAGER";
  return IsEager;
}

static cudaError_t load(Device &Dev, CUmodule *NewModule, StringRef Image,
                        ModuleOwner Owner) {
  std::string Text;
  if (const cudaError_t Failure = findRunnablePtx(Image, Text))
    return Failure;
  const SmallVector<StringRef> Parts(split(Text, LinkedPartStart));
  std::vector<warpheat::ptx::Module> Parsed;
  for (const StringRef Part : Parts) {
    Expected<warpheat::ptx::Module> Ptx =
        parseLoadable(Part, /*IsStandalone=*/Parts.size() == 1);
    // The driver's name for this error is CUDA_ERROR_INVALID_IMAGE.
    if (!Ptx)
      return refuseImage(Ptx.takeError(), cudaErrorInvalidKernelImage);
    Parsed.push_back(std::move(*Ptx));
  }
  *NewModule = static_cast<CUmodule>(addModule(Parts, Parsed.front().Target));
  LoadedModule &Loaded = Modules[*NewModule] = {Owner, currentContext(), {}};
  for (const warpheat::ptx::Module &Ptx : Parsed)
    for (const warpheat::ptx::Symbol *Kernel : Ptx.kernels()) {
      Loaded.Functions.push_back(asHandle(stubFor(*NewModule, Kernel->Name)));
      if (loadsEagerly())
        findKernel(Dev, Loaded.Functions.back());
    }
  return cudaSuccess;
}

static CUresult withModule(CUmodule Module,
                           function_ref<cudaError_t(Device &)> Use) {
  return inContext([&] {
    return onDevice([&](Device &Dev) {
      return isModule(Module) ? Use(Dev) : cudaErrorInvalidResourceHandle;
    });
  });
}

namespace warpheat::cpu {

cudaError_t loadImage(Device &Dev, CUmodule *NewModule, const void *Image,
                      ModuleOwner Owner) {
  return NewModule && Image ? load(Dev, NewModule, imageAt(Image), Owner)
                            : cudaErrorInvalidValue;
}

cudaError_t loadFile(Device &Dev, CUmodule *NewModule, const char *Path,
                     ModuleOwner Owner) {
  if (!NewModule || !Path)
    return cudaErrorInvalidValue;
  const auto File = MemoryBuffer::getFile(Path);
  return File ? load(Dev, NewModule, (*File)->getBuffer(), Owner)
              : cudaErrorFileNotFound;
}

cudaError_t unloadModule(Device &Dev, CUmodule Module, ModuleOwner Owner) {
  const auto Entry = Modules.find(Module);
  if (Entry == Modules.end())
    return cudaErrorInvalidResourceHandle;
  if (Entry->second.Owner != Owner)
    return cudaErrorNotPermitted;
  Modules.erase(Entry);
  removeModule(Dev, Module);
  return cudaSuccess;
}

cudaError_t unloadModulesOf(Device &Dev, CUcontext Context) {
  for (const auto &[Module, Loaded] : make_early_inc_range(Modules))
    if (Loaded.Context == Context)
      unloadModule(Dev, Module, ModuleOwner::Context);
  return cudaSuccess;
}

ArrayRef<CUfunction> functionsOf(CUmodule Module) {
  const auto Entry = Modules.find(Module);
  return Entry == Modules.end() ? ArrayRef<CUfunction>()
                                : ArrayRef(Entry->second.Functions);
}

} // namespace warpheat::cpu

CUresult cuModuleLoad(CUmodule *NewModule, const char *Path) {
  return inContext([&] {
    return onDevice([&](Device &Dev) {
      return loadFile(Dev, NewModule, Path, ModuleOwner::Context);
    });
  });
}

CUresult cuModuleLoadData(CUmodule *NewModule, const void *Image) {
  return inContext([&] {
    return onDevice([&](Device &Dev) {
      return loadImage(Dev, NewModule, Image, ModuleOwner::Context);
    });
  });
}

CUresult cuModuleLoadDataEx(CUmodule *NewModule, const void *Image,
                            unsigned NumOptions, CUjit_option *Options,
                            void **Values) {
  if (NumOptions != 0 && (!Options || !Values))
    return CUDA_ERROR_INVALID_VALUE;
  clearLogs({Options, NumOptions}, Values);
  return cuModuleLoadData(NewModule, Image);
}

CUresult cuModuleLoadFatBinary(CUmodule *NewModule, const void *Image) {
  return cuModuleLoadData(NewModule, Image);
}

CUresult cuModuleUnload(CUmodule Module) {
  return withModule(Module, [&](Device &Dev) {
    return unloadModule(Dev, Module, ModuleOwner::Context);
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *Mode) {
  return asDriver([&] {
    return store(Mode, loadsEagerly() ? CU_MODULE_EAGER_LOADING
                                      : CU_MODULE_LAZY_LOADING);
  });
}

CUresult cuModuleGetFunction(CUfunction *Function, CUmodule Module,
                             const char *Name) {
  return withModule(Module, [&](Device &Dev) {
    if (!Name)
      return cudaErrorInvalidValue;
    const void *Stub = addKernelOf(Dev, Module, Name);
    return Stub ? store(Function, asHandle(Stub)) : cudaErrorSymbolNotFound;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Size, CUmodule Module,
                           const char *Name) {
  return withModule(Module, [&](Device &Dev) {
    if (!Name || (!Address && !Size))
      return cudaErrorInvalidValue;
    const MutableArrayRef<char> Bytes = findVariableOf(Dev, Module, Name);
    if (Bytes.empty())
      return cudaErrorSymbolNotFound;
    store(Address, asAddress(Bytes.data()));
    store(Size, Bytes.size());
    return cudaSuccess;
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuModuleGetFunctionCount(unsigned *Count,
                                                         CUmodule Module) {
  return withModule(Module, [&](Device &) {
    return store(Count, functionsOf(Module).size());
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuModuleEnumerateFunctions(
    CUfunction *Functions, unsigned Capacity, CUmodule Module) {
  return withModule(Module, [&](Device &) {
    if (!Functions && Capacity != 0)
      return cudaErrorInvalidValue;
    copy(functionsOf(Module).take_front(Capacity), Functions);
    return cudaSuccess;
  });
}
