// The runtime's side of loading.cu, without a GPU. This program stands between
// the runtime and the CPU device's driver, and gives the answer that its
// argument names.
//
// REQUIRES: cuda
// RUN: %scratch && export WARPHEAT_DEVICE=cpu WARPHEAT_LOG=launches WARPHEAT_DEBUG_CANDIDATE=1
// DEFINE: %{compile} = warpheat %clang -O2 %s %cudart -o app
// RUN: %{compile} -fprofile-generate-gpu && ./app usual && warpheat merge . -o app.heat
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 %{compile} -fprofile-use-gpu=app.heat
// RUN: ./app usual 2>&1 | grep 'waits -> variant'
// RUN: ./app cluster 2>&1 | grep 'waits -> generic'
// RUN: ./app crowded 2>&1 | grep 'waits -> generic'
// RUN: ./app loaded 2>&1 | grep 'waits -> generic'

#include "Test.h"

#include <cuda.h>
#include <map>
#include <string>

static std::string Answer;

__global__ void waits(const volatile int *Flag) {
  while (*Flag != 0) {
  }
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" void *__warpheat_cpu_find(const char *Library, const char *Name);

static void *realFunction(const char *Name) {
  return reinterpret_cast<void *(*)(const char *)>(__warpheat_cpu_find(
      std::getenv("CPU_LIBRARY"), "__warpheat_cpu_driver"))(Name);
}

static int getAttribute(int *Value, int Which, void *Kernel) {
  *Value = Answer == "cluster" ? 2 : 0;
  return Which == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH
             ? 0
             : reinterpret_cast<decltype(&getAttribute)>(
                   realFunction("cuFuncGetAttribute"))(Value, Which, Kernel);
}

static int getOccupancy(int *Blocks, void *Kernel) {
  *Blocks = Answer == "crowded" && Kernel != waits ? 7 : 8;
  return 0;
}

static int isLoaded(int *State) { return *State = Answer == "loaded", 0; }
static int getName(const char **Name) { return *Name = "waits", 0; }
static int getCount(unsigned *Count) { return *Count = 1, 0; }
static int succeed() { return 0; }

extern "C" cudaError_t cudaGetKernel(cudaKernel_t * /*Kernel*/,
                                     const void * /*Stub*/) {
  return cudaSuccess;
}

extern "C" void *__warpheat_cpu_driver(const char *Name) {
  auto Is = [](auto *Function) { return reinterpret_cast<void *>(Function); };
  const std::map<std::string, void *> Replacements = {
      {"cuFuncGetAttribute", Is(getAttribute)},
      {"cuFuncGetName", Is(getName)},
      {"cuFuncIsLoaded", Is(isLoaded)},
      {"cuKernelGetLibrary", Is(succeed)},
      {"cuKernelGetName", Is(getName)},
      {"cuLibraryGetModule", Is(succeed)},
      {"cuModuleEnumerateFunctions", Is(succeed)},
      {"cuModuleGetFunctionCount", Is(getCount)},
      {"cuOccupancyMaxActiveBlocksPerMultiprocessor", Is(getOccupancy)}};
  return Replacements.count(Name) != 0 ? Replacements.at(Name)
                                       : realFunction(Name);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)

int main(int /*Count*/, char **Words) {
  Answer = Words[1];
  waits<<<4, 64>>>(shared<int>(1));
  finish();
}
