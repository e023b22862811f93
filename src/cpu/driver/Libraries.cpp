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
/// The libraries' kernels, by both their CUkernel and their CUfunction handles.
static DenseMap<const void *, CUkernel> Kernels;

static CUresult
addLibrary(CUlibrary *NewLibrary,
           function_ref<cudaError_t(Device &, CUmodule *)> LoadModule) {
  return asDriver([&] {
    return onDevice([&](Device &Dev) {
      auto Library = std::make_unique<CUlib_st>();
      if (const cudaError_t Failure =
              LoadModule(Dev, NewLibrary ? &Library->Module : nullptr))
        return Failure;
      *NewLibrary = Library.get();
      for (CUfunction Function : functionsOf(Library->Module)) {
        CUkern_st &Kernel = Library->Kernels[nameOf(Function)];
        Kernel = {*NewLibrary, Function};
        Kernels[&Kernel] = &Kernel;
        Kernels[Function] = &Kernel;
      }
      Libraries[*NewLibrary] = std::move(Library);
      return cudaSuccess;
    });
  });
}

static CUresult withLibrary(CUlibrary Library, function_ref<CUresult()> Use) {
  const auto Lock = lockRuntime();
  return Libraries.contains(Library) ? Use() : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult withKernel(CUkernel Kernel, function_ref<CUresult()> Use) {
  const auto Lock = lockRuntime();
  return Kernel && Kernels.lookup(Kernel) == Kernel ? Use()
                                                    : CUDA_ERROR_INVALID_HANDLE;
}

namespace warpheat::cpu {

CUfunction asFunction(CUfunction FunctionOrKernel) {
  CUkernel Kernel = kernelOf(FunctionOrKernel);
  return Kernel ? Kernel->Function : FunctionOrKernel;
}

CUkernel kernelOf(CUfunction Function) {
  const auto Lock = lockRuntime();
  return Kernels.lookup(Function);
}

} // namespace warpheat::cpu

/// The options only control NVIDIA's compiler or save a copy of the image, so
/// they are ignored.
CUresult cuLibraryLoadData(CUlibrary *NewLibrary, const void *Image,
                           CUjit_option * /*JitOptions*/, void ** /*JitValues*/,
                           unsigned /*NumJitOptions*/,
                           CUlibraryOption * /*Options*/, void ** /*Values*/,
                           unsigned /*NumOptions*/) {
  return addLibrary(NewLibrary, [&](Device &Dev, CUmodule *Module) {
    return loadImage(Dev, Module, Image, ModuleOwner::Library);
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary *NewLibrary, const char *Path,
                               CUjit_option * /*JitOptions*/,
                               void ** /*JitValues*/,
                               unsigned /*NumJitOptions*/,
                               CUlibraryOption * /*Options*/,
                               void ** /*Values*/, unsigned /*NumOptions*/) {
  return addLibrary(NewLibrary, [&](Device &Dev, CUmodule *Module) {
    return loadFile(Dev, Module, Path, ModuleOwner::Library);
  });
}

CUresult cuLibraryUnload(CUlibrary Library) {
  auto Unload = [&](Device &Dev) {
    for (const auto &[Name, Kernel] : Library->Kernels) {
      Kernels.erase(&Kernel);
      Kernels.erase(Kernel.Function);
    }
    CUmodule Module = Library->Module;
    Libraries.erase(Library);
    return unloadModule(Dev, Module, ModuleOwner::Library);
  };
  return withLibrary(
      Library, [&] { return asDriver([&] { return onDevice(Unload); }); });
}

CUresult cuLibraryGetKernel(CUkernel *Kernel, CUlibrary Library,
                            const char *Name) {
  return withLibrary(Library, [&] {
    const auto Entry = Library->Kernels.find(Name);
    if (Entry == Library->Kernels.end())
      return CUDA_ERROR_NOT_FOUND;
    return asDriver([&] { return store(Kernel, &Entry->second); });
  });
}

CUresult cuLibraryGetModule(CUmodule *Module, CUlibrary Library) {
  return withLibrary(Library, [&] {
    return inContext([&] { return store(Module, Library->Module); });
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
    return asDriver([&] { return store(Library, Kernel->Library); });
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuKernelGetName(const char **Name,
                                                CUkernel Kernel) {
  return withKernel(Kernel, [&] {
    return asDriver([&] { return store(Name, nameOf(Kernel->Function)); });
  });
}

CUresult cuKernelGetAttribute(int *Value, CUfunction_attribute Attribute,
                              CUkernel Kernel, CUdevice /*Ordinal*/) {
  CUfunction Function = nullptr;
  const CUresult Failure = cuKernelGetFunction(&Function, Kernel);
  return Failure ? Failure : cuFuncGetAttribute(Value, Attribute, Function);
}

CUresult cuKernelSetAttribute(CUfunction_attribute Attribute, int Value,
                              CUkernel Kernel, CUdevice Ordinal) {
  return withKernel(Kernel, [&] {
    return withDevice(Ordinal, [&] {
      return cudaFuncSetAttribute(
          Kernel->Function, static_cast<cudaFuncAttribute>(Attribute), Value);
    });
  });
}

#endif
