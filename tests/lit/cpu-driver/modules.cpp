// A C++ program loads device code through the driver, and runs it on the CPU.
//
// REQUIRES: nvcc, cpu-driver
// RUN: %scratch
// RUN: %nvcc-any-arch -arch=sm_90 -ptx %S/Inputs/kernels.cu -o k.ptx
// RUN: %nvcc-any-arch -arch=sm_90 -fatbin %S/Inputs/kernels.cu -o k.fatbin
// RUN: %nvcc-any-arch -arch=sm_90 -cubin %S/Inputs/kernels.cu -o k.cubin
// RUN: %host-clang -I%cuda-bin/../include %s -L%libraries/cpu-driver -lcuda -o app
//
// The library finds the rest of the device through a symbolic link too.
// RUN: ln -s %libraries/cpu-driver/libcuda.so.1 .
// RUN: env LD_LIBRARY_PATH=. ./app 2>&1 | FileCheck %s
// CHECK-COUNT-3: warpheat: the CPU device cannot load an image:
// CHECK-NEXT: {{^}}done

#include "Inputs/Driver.h"

#include <fstream>
#include <iterator>
#include <string>

static std::string contentsOf(const char *Path) {
  std::ifstream File(Path);
  return {std::istreambuf_iterator<char>(File), {}};
}

static CUresult add(CUfunction Function, CUdeviceptr Data, int Amount,
                    unsigned Threads = Count) {
  void *Arguments[] = {&Data, &Amount};
  return cuLaunchKernel(Function, 1, 1, 1, Threads, 1, 1, 0, nullptr, Arguments,
                        nullptr);
}

static void modulesHaveTheirOwnVariables() {
  const std::string FatBinary = contentsOf("k.fatbin");
  const struct {
    int Magic, Version;
    const void *Image, *Unused;
  } Wrapper = {0x466243b1, 1, FatBinary.data(), nullptr};
  CUmodule First = nullptr;
  CUmodule Second = nullptr;
  MUST(cuModuleLoadData(&First, contentsOf("k.ptx").c_str()));
  MUST(cuModuleLoadFatBinary(&Second, &Wrapper));
  unsigned Functions = 0;
  MUST(cuModuleGetFunctionCount(&Functions, Second));
  EXPECT(Functions == 2);

  // The first module's kernel makes the second's Bias 5 + (10 + 5) = 20.
  CUdeviceptr Bias = 0;
  MUST(cuModuleGetGlobal(&Bias, nullptr, Second, "Bias"));
  CUfunction Add = functionIn(First, "add");
  MUST(add(Add, Bias, 10, 1));
  const CUdeviceptr Data = zeros();
  MUST(add(Add, Data, 1));
  MUST(add(functionIn(Second, "add"), Data, 1));
  EXPECT(sum(Data) == 64 * ((1 + 5) + (1 + 20)));

  MUST(cuModuleUnload(First));
  EXPECT(add(Add, Data, 1) == CUDA_ERROR_INVALID_HANDLE);
  MUST(cuModuleUnload(Second));
  EXPECT(cuMemGetAddressRange(nullptr, nullptr, Bias) == CUDA_ERROR_NOT_FOUND);
}

static void kernelsOfLibrariesLaunch() {
  CUlibrary Library = nullptr;
  CUkernel Kernel = nullptr;
  CUfunction Function = nullptr;
  MUST(cuLibraryLoadFromFile(&Library, "k.fatbin", nullptr, nullptr, 0, nullptr,
                             nullptr, 0));
  MUST(cuLibraryGetKernel(&Kernel, Library, "add"));
  MUST(cuKernelGetFunction(&Function, Kernel));
  EXPECT(Function != reinterpret_cast<CUfunction>(Kernel));

  struct {
    CUdeviceptr Data;
    int Amount;
  } Packed = {zeros(), 2};
  size_t Size = sizeof(Packed);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &Size,
                   CU_LAUNCH_PARAM_BUFFER_POINTER, &Packed,
                   CU_LAUNCH_PARAM_END};
  // NOLINTEND(performance-no-int-to-ptr)
  CUlaunchAttribute Overlap = {
      .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  Overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig Config = {2, 1, 1, 32, 1, 1, 0, nullptr, &Overlap, 1};
  MUST(cuLaunchKernelEx(&Config, Function, nullptr, Extra));
  MUST(add(reinterpret_cast<CUfunction>(Kernel), Packed.Data, 3));
  EXPECT(sum(Packed.Data) == 64 * ((2 + 5) + (3 + 5)));
  MUST(cuLibraryUnload(Library));
}

static void lookupsGiveTheExportedFunctions() {
  auto Find = [](const char *Name, cuuint64_t Flags) {
    void *Found = nullptr;
    MUST(cuGetProcAddress(Name, &Found, CUDA_VERSION, Flags, nullptr));
    return Found;
  };
  EXPECT(Find("cuMemAlloc", 0) == reinterpret_cast<void *>(cuMemAlloc));
  EXPECT(Find("cuLaunchKernel", 0) == reinterpret_cast<void *>(cuLaunchKernel));
  void *PerThread =
      Find("cuLaunchKernel", CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  EXPECT(PerThread && PerThread != Find("cuLaunchKernel", 0));
  EXPECT(!Find("cuDestroyExternalMemory", 0));
}

static void badImagesAreRefused() {
  CUmodule Module = nullptr;
  const std::string Ptx = contentsOf("k.ptx");
  EXPECT(cuModuleLoadData(&Module, "no code") == CUDA_ERROR_INVALID_IMAGE);
  EXPECT(cuModuleLoadData(&Module, Ptx.substr(0, Ptx.rfind('}')).c_str()) ==
         CUDA_ERROR_INVALID_IMAGE);
  EXPECT(cuModuleLoadData(&Module, contentsOf("k.cubin").data()) ==
         CUDA_ERROR_NO_BINARY_FOR_GPU);
  EXPECT(cuModuleLoad(&Module, "missing") == CUDA_ERROR_FILE_NOT_FOUND);
}

int main() {
  start();
  modulesHaveTheirOwnVariables();
  kernelsOfLibrariesLaunch();
  lookupsGiveTheExportedFunctions();
  badImagesAreRefused();
  MUST(cuDevicePrimaryCtxRelease(0));
  std::puts("done");
}
