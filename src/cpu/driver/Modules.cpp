// Loads and unloads modules, and finds their functions and variables. As on a
// GPU, a function is compiled only when it is first wanted.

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

static cudaError_t load(Device &On, CUmodule *Made, StringRef Image,
                        ModuleOwner Owner) {
  std::string Text;
  if (const cudaError_t Refused = findRunnablePtx(Image, Text))
    return Refused;
  const SmallVector<StringRef> Parts(split(Text, LinkedPartStart));
  std::vector<warpheat::ptx::Module> Parsed;
  for (const StringRef Part : Parts) {
    Expected<warpheat::ptx::Module> Ptx =
        parseLoadable(Part, /*IsAlone=*/Parts.size() == 1);
    // The driver's name for this error is CUDA_ERROR_INVALID_IMAGE.
    if (!Ptx)
      return refuseImage(Ptx.takeError(), cudaErrorInvalidKernelImage);
    Parsed.push_back(std::move(*Ptx));
  }
  *Made = static_cast<CUmodule>(addModule(Parts, Parsed.front().Target));
  LoadedModule &Loaded = Modules[*Made] = {Owner, currentContext(), {}};
  for (const warpheat::ptx::Module &Ptx : Parsed)
    for (const warpheat::ptx::Symbol *Kernel : Ptx.kernels()) {
      Loaded.Functions.push_back(asHandle(stubFor(*Made, Kernel->Name)));
      if (loadsEagerly())
        findKernel(On, Loaded.Functions.back());
    }
  return cudaSuccess;
}

static CUresult withModule(CUmodule Module,
                           function_ref<cudaError_t(Device &)> Use) {
  return inContext([&] {
    return onDevice([&](Device &On) {
      return isModule(Module) ? Use(On) : cudaErrorInvalidResourceHandle;
    });
  });
}

namespace warpheat::cpu {

cudaError_t loadImage(Device &On, CUmodule *Made, const void *Image,
                      ModuleOwner Owner) {
  return Made && Image ? load(On, Made, imageAt(Image), Owner)
                       : cudaErrorInvalidValue;
}

cudaError_t loadFile(Device &On, CUmodule *Made, const char *Path,
                     ModuleOwner Owner) {
  if (!Made || !Path)
    return cudaErrorInvalidValue;
  const auto File = MemoryBuffer::getFile(Path);
  return File ? load(On, Made, (*File)->getBuffer(), Owner)
              : cudaErrorFileNotFound;
}

cudaError_t unloadModule(Device &On, CUmodule Module, ModuleOwner Owner) {
  const auto Found = Modules.find(Module);
  if (Found == Modules.end())
    return cudaErrorInvalidResourceHandle;
  if (Found->second.Owner != Owner)
    return cudaErrorNotPermitted;
  Modules.erase(Found);
  removeModule(On, Module);
  return cudaSuccess;
}

cudaError_t unloadModulesOf(Device &On, CUcontext Context) {
  for (const auto &[Module, Loaded] : make_early_inc_range(Modules))
    if (Loaded.Context == Context)
      unloadModule(On, Module, ModuleOwner::Context);
  return cudaSuccess;
}

ArrayRef<CUfunction> functionsOf(CUmodule Module) {
  const auto Found = Modules.find(Module);
  return Found == Modules.end() ? ArrayRef<CUfunction>()
                                : ArrayRef(Found->second.Functions);
}

} // namespace warpheat::cpu

CUresult cuModuleLoad(CUmodule *Made, const char *Path) {
  return inContext([&] {
    return onDevice([&](Device &On) {
      return loadFile(On, Made, Path, ModuleOwner::Context);
    });
  });
}

CUresult cuModuleLoadData(CUmodule *Made, const void *Image) {
  return inContext([&] {
    return onDevice([&](Device &On) {
      return loadImage(On, Made, Image, ModuleOwner::Context);
    });
  });
}

CUresult cuModuleLoadDataEx(CUmodule *Made, const void *Image,
                            unsigned NumOptions, CUjit_option *Options,
                            void **Values) {
  if (NumOptions != 0 && (!Options || !Values))
    return CUDA_ERROR_INVALID_VALUE;
  clearLogs({Options, NumOptions}, Values);
  return cuModuleLoadData(Made, Image);
}

CUresult cuModuleLoadFatBinary(CUmodule *Made, const void *Image) {
  return cuModuleLoadData(Made, Image);
}

CUresult cuModuleUnload(CUmodule Module) {
  return withModule(Module, [&](Device &On) {
    return unloadModule(On, Module, ModuleOwner::Context);
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *Mode) {
  return asDriver([&] {
    return give(Mode, loadsEagerly() ? CU_MODULE_EAGER_LOADING
                                     : CU_MODULE_LAZY_LOADING);
  });
}

CUresult cuModuleGetFunction(CUfunction *Function, CUmodule Module,
                             const char *Name) {
  return withModule(Module, [&](Device &On) {
    if (!Name)
      return cudaErrorInvalidValue;
    const void *Stub = addKernelOf(On, Module, Name);
    return Stub ? give(Function, asHandle(Stub)) : cudaErrorSymbolNotFound;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Size, CUmodule Module,
                           const char *Name) {
  return withModule(Module, [&](Device &On) {
    if (!Name || (!Address && !Size))
      return cudaErrorInvalidValue;
    const MutableArrayRef<char> Bytes = findVariableOf(On, Module, Name);
    if (Bytes.empty())
      return cudaErrorSymbolNotFound;
    give(Address, asAddress(Bytes.data()));
    give(Size, Bytes.size());
    return cudaSuccess;
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuModuleGetFunctionCount(unsigned *Count,
                                                         CUmodule Module) {
  return withModule(Module, [&](Device &) {
    return give(Count, functionsOf(Module).size());
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuModuleEnumerateFunctions(
    CUfunction *Functions, unsigned Room, CUmodule Module) {
  return withModule(Module, [&](Device &) {
    if (!Functions && Room != 0)
      return cudaErrorInvalidValue;
    copy(functionsOf(Module).take_front(Room), Functions);
    return cudaSuccess;
  });
}
