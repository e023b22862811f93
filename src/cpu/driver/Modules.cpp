// Loads and unloads modules, and finds their functions and variables. As on a
// GPU, a function is compiled only when it is first wanted.

#include "cpu/driver/Modules.h"

#include "cpu/cudart/Registry.h"
#include "cpu/driver/Images.h"
#include "ptx/Images.h"
#include "support/Messages.h"

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

namespace {

struct LoadedModule {
  ModuleOwner Owner;
  int Device;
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

static cudaError_t refuse(Error Reason, cudaError_t Code) {
  say("the CPU device cannot load an image: {0}", toString(std::move(Reason)));
  return Code;
}

/// A GPU prefers its own machine code to PTX for an earlier GPU. The CPU device
/// cannot run machine code, and so takes that PTX.
static Expected<std::string> findRunnablePtx(StringRef Image) {
  const unsigned Own = deviceComputeCapability();
  Expected<std::string> Text = warpheat::ptx::findPtx(Image, Own);
  if (Text)
    return Text;
  std::optional<std::string> Earlier =
      expectedToOptional(warpheat::ptx::findPtx(Image, Own - 1));
  if (!Earlier)
    return Text;
  consumeError(Text.takeError());
  return std::move(*Earlier);
}

static cudaError_t load(Device &On, CUmodule *Made, StringRef Image,
                        ModuleOwner Owner) {
  // The driver's name for this error is CUDA_ERROR_INVALID_IMAGE.
  constexpr cudaError_t Invalid = cudaErrorInvalidKernelImage;
  Expected<std::string> Text = findRunnablePtx(Image);
  if (!Text)
    return refuse(Text.takeError(), isBinaryImage(Image)
                                        ? cudaErrorNoKernelImageForDevice
                                        : Invalid);
  Expected<warpheat::ptx::Module> Ptx = parseLoadable(*Text);
  if (!Ptx)
    return refuse(Ptx.takeError(), Invalid);
  *Made = static_cast<CUmodule>(addModule(*Text, Ptx->Target));
  LoadedModule &Loaded = Modules[*Made] = {Owner, On.Number, {}};
  for (const warpheat::ptx::Symbol *Kernel : Ptx->kernels()) {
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

cudaError_t unloadModulesOf(Device &On) {
  for (const auto &[Module, Loaded] : make_early_inc_range(Modules))
    if (Loaded.Device == On.Number)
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

/// The options steer NVIDIA's compiler, which does not run. Its logs are empty.
CUresult cuModuleLoadDataEx(CUmodule *Made, const void *Image,
                            unsigned NumOptions, CUjit_option *Options,
                            void **Values) {
  if (NumOptions != 0 && (!Options || !Values))
    return CUDA_ERROR_INVALID_VALUE;
  auto ValueOf = [&](CUjit_option Wanted) -> void * {
    const size_t Index = find(ArrayRef(Options, NumOptions), Wanted) - Options;
    return Index < NumOptions ? Values[Index] : nullptr;
  };
  if (ValueOf(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES))
    give(static_cast<char *>(ValueOf(CU_JIT_INFO_LOG_BUFFER)), '\0');
  if (ValueOf(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES))
    give(static_cast<char *>(ValueOf(CU_JIT_ERROR_LOG_BUFFER)), '\0');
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
