// Stands in for libomptarget, so that a GPU's OpenMP code, and the device
// runtime, run on the CPU device. The image must be bitcode, as it is with
// -fopenmp-target-jit. Nothing is mapped, since there is one address space.

#include "abi/OpenMpApi.h"

#include <err.h>
#include <string.h>

#include <string>
#include <vector>

using namespace warpheat::abi::openmp;

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
extern "C" {
int hipDeviceSynchronize();
int hipModuleGetFunction(void **Kernel, void *Module, const char *Name);
int hipModuleGetGlobal(void **Address, size_t *Size, void *Module,
                       const char *Name);
int hipModuleLaunchKernel(void *Kernel, unsigned GridX, unsigned GridY,
                          unsigned GridZ, unsigned BlockX, unsigned BlockY,
                          unsigned BlockZ, unsigned Shared, void *Stream,
                          void **Arguments, void **Extra);
int hipModuleLoadData(void **Module, const void *Image);
}

namespace {

struct Configuration {
  bool NeedsWorkerLoop, MayNest;
  uint8_t Mode;
  int32_t MinThreads, MaxThreads, MinTeams, MaxTeams, RecordBytes, NumRecords;
};

struct LaunchEnvironment {
  uint32_t Counts[2];
  void *Records;
};

} // namespace

static const Descriptor *Program;
static void *Module;

static void check(int Error) {
  if (Error != 0)
    errx(1, "the CPU device gave error %d", Error);
}

static const char *nameOf(const void *Handle) {
  const Entry *Found = Program->FirstEntry;
  while (Found->Address != Handle)
    ++Found;
  return Found->Name;
}

static void *variable(const std::string &Name) {
  void *Address = nullptr;
  size_t Size = 0;
  check(hipModuleGetGlobal(&Address, &Size, Module, Name.c_str()));
  return Address;
}

void __tgt_register_lib(const Descriptor *Library) {
  Program = Library;
  const Image &Only = *Library->Images;
  check(hipModuleLoadData(
      &Module, memmem(Only.Start, Only.End - Only.Start, "BC\xc0\xde", 4)));
}

extern "C" void __tgt_unregister_lib(const Descriptor * /*Library*/) {}

int __tgt_target_kernel(void * /*Place*/, int64_t /*Device*/, int32_t Teams,
                        int32_t Threads, const void *Handle,
                        KernelArguments *Arguments) {
  const std::string Name = nameOf(Handle);
  const auto &Config =
      *static_cast<Configuration *>(variable(Name + "_kernel_environment"));
  const bool IsGeneric = Config.Mode == 1;
  const int Lanes = std::stoi(getenv("LANES"));
  const int Most = Config.MaxThreads > 0 ? Config.MaxThreads : 1024;
  const int Block =
      std::min(Threads > 0 ? Threads + (IsGeneric ? Lanes : 0) : 128, Most);
  const int Grid = Teams == 0 ? 3 : std::max(Teams, 1);

  std::vector<char> Records(size_t{1} * Config.RecordBytes * Config.NumRecords);
  LaunchEnvironment Fresh = {{}, Records.data()};
  void *First = &Fresh;
  std::vector<void *> Pointers = {static_cast<void *>(&First)};
  for (uint32_t I = 0; I < Arguments->Count; ++I)
    if (Arguments->Types[I] & KernelArguments::IsParameter)
      Pointers.push_back(static_cast<void *>(&Arguments->Bases[I]));
  void *Kernel = nullptr;
  check(hipModuleGetFunction(&Kernel, Module, Name.c_str()));
  check(hipModuleLaunchKernel(Kernel, Grid, 1, 1, Block, 1, 1, 0, nullptr,
                              Pointers.data(), nullptr));
  check(hipDeviceSynchronize());
  return 0;
}

int omp_get_initial_device() { return 1; }

void *omp_get_mapped_ptr(const void *OnHost, int /*Device*/) {
  return *static_cast<void **>(variable(nameOf(OnHost)));
}

int omp_target_memcpy(void *To, const void *From, size_t Bytes,
                      size_t /*ToOffset*/, size_t /*FromOffset*/,
                      int /*ToDevice*/, int /*FromDevice*/) {
  memcpy(To, From, Bytes);
  return 0;
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
