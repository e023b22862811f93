// Libraries, which CUDA has had since version 12. A library is a module that
// belongs to no context, and its kernels have handles of their own.

#include "cpu/driver/Libraries.h"

#include "cpu/cudart/Registry.h"
#include "cpu/driver/Modules.h"

using namespace llvm;
using namespace warpheat::cpu;

#if CUDA_VERSION < 12000

CUfunction warpheat::cpu::asFunction(CUfunction Function) { return Function; }

#else

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct CUkern_st {
  CUlibrary Library;
  CUfunction Function;
};

struct CUlib_st {
  CUmodule Module = nullptr;
  StringMap<CUkern_st> Kernels;
};
// NOLINTEND(readability-identifier-naming)

static std::map<CUlibrary, std::unique_ptr<CUlib_st>> Libraries;
/// The kernels of those libraries, by their own handles and their functions'.
static DenseMap<const void *, CUkernel> Kernels;

static CUresult
addLibrary(CUlibrary *Made,
           function_ref<cudaError_t(Device &, CUmodule *)> LoadModule) {
  return asDriver([&] {
    return onDevice([&](Device &On) {
      auto Library = std::make_unique<CUlib_st>();
      if (const cudaError_t Refused =
              LoadModule(On, Made ? &Library->Module : nullptr))
        return Refused;
      *Made = Library.get();
      for (CUfunction Function : functionsOf(Library->Module)) {
        CUkern_st &Kernel = Library->Kernels[nameOf(Function)];
        Kernel = {*Made, Function};
        Kernels[&Kernel] = &Kernel;
        Kernels[Function] = &Kernel;
      }
      Libraries[*Made] = std::move(Library);
      return cudaSuccess;
    });
  });
}

static CUresult withLibrary(CUlibrary Library, function_ref<CUresult()> Use) {
  const auto Held = lockRuntime();
  return Libraries.contains(Library) ? Use() : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult withKernel(CUkernel Kernel, function_ref<CUresult()> Use) {
  const auto Held = lockRuntime();
  return Kernel && Kernels.lookup(Kernel) == Kernel ? Use()
                                                    : CUDA_ERROR_INVALID_HANDLE;
}

namespace warpheat::cpu {

CUfunction asFunction(CUfunction FunctionOrKernel) {
  CUkernel Kernel = kernelOf(FunctionOrKernel);
  return Kernel ? Kernel->Function : FunctionOrKernel;
}

CUkernel kernelOf(CUfunction Function) {
  const auto Held = lockRuntime();
  return Kernels.lookup(Function);
}

} // namespace warpheat::cpu

/// The options steer NVIDIA's compiler or save a copy, so none applies here.
CUresult cuLibraryLoadData(CUlibrary *Made, const void *Image,
                           CUjit_option * /*JitOptions*/, void ** /*JitValues*/,
                           unsigned /*NumJitOptions*/,
                           CUlibraryOption * /*Options*/, void ** /*Values*/,
                           unsigned /*NumOptions*/) {
  return addLibrary(Made, [&](Device &On, CUmodule *Module) {
    return loadImage(On, Module, Image, ModuleOwner::Library);
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary *Made, const char *Path,
                               CUjit_option * /*JitOptions*/,
                               void ** /*JitValues*/,
                               unsigned /*NumJitOptions*/,
                               CUlibraryOption * /*Options*/,
                               void ** /*Values*/, unsigned /*NumOptions*/) {
  return addLibrary(Made, [&](Device &On, CUmodule *Module) {
    return loadFile(On, Module, Path, ModuleOwner::Library);
  });
}

CUresult cuLibraryUnload(CUlibrary Library) {
  auto Unload = [&](Device &On) {
    for (const auto &[Name, Kernel] : Library->Kernels) {
      Kernels.erase(&Kernel);
      Kernels.erase(Kernel.Function);
    }
    CUmodule Module = Library->Module;
    Libraries.erase(Library);
    return unloadModule(On, Module, ModuleOwner::Library);
  };
  return withLibrary(
      Library, [&] { return asDriver([&] { return onDevice(Unload); }); });
}

CUresult cuLibraryGetKernel(CUkernel *Kernel, CUlibrary Library,
                            const char *Name) {
  return withLibrary(Library, [&] {
    const auto Found = Library->Kernels.find(Name);
    if (Found == Library->Kernels.end())
      return CUDA_ERROR_NOT_FOUND;
    return asDriver([&] { return give(Kernel, &Found->second); });
  });
}

CUresult cuLibraryGetModule(CUmodule *Module, CUlibrary Library) {
  return withLibrary(Library, [&] {
    return inContext([&] { return give(Module, Library->Module); });
  });
}

CUresult cuLibraryGetGlobal(CUdeviceptr *Address, size_t *Size,
                            CUlibrary Library, const char *Name) {
  return withLibrary(Library, [&] {
    return cuModuleGetGlobal(Address, Size, Library->Module, Name);
  });
}

CUresult cuKernelGetFunction(CUfunction *Function, CUkernel Kernel) {
  return withKernel(Kernel, [&] {
    return cuModuleGetFunction(Function, Kernel->Library->Module,
                               nameOf(Kernel->Function));
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuKernelGetLibrary(CUlibrary *Library,
                                                   CUkernel Kernel) {
  return withKernel(Kernel, [&] {
    return asDriver([&] { return give(Library, Kernel->Library); });
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuKernelGetName(const char **Name,
                                                CUkernel Kernel) {
  return withKernel(Kernel, [&] {
    return asDriver([&] { return give(Name, nameOf(Kernel->Function)); });
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute Which, int Value,
                              CUkernel Kernel, CUdevice Number) {
  return withKernel(Kernel, [&] {
    return withDevice(Number, [&] {
      return cudaFuncSetAttribute(Kernel->Function,
                                  static_cast<cudaFuncAttribute>(Which), Value);
    });
  });
}

#endif
