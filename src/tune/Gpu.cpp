#include "tune/Gpu.h"

#include "abi/HipApi.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

using namespace llvm;

/// The driver is loaded at run time, so that Warpheat starts without one.
#define DRIVER_CALL(Name)                                                      \
  reinterpret_cast<decltype(&(Name))>(Driver.getAddressOfSymbol(#Name))

namespace warpheat {

static Expected<std::vector<Gpu>> findNvidiaGpus() {
  sys::DynamicLibrary Driver =
      sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  if (!Driver.isValid())
    return failure("NVIDIA's driver (libcuda.so.1) is not installed");
  int Count = 0;
  CUresult Result = DRIVER_CALL(cuInit)(0);
  if (Result == CUDA_SUCCESS)
    Result = DRIVER_CALL(cuDeviceGetCount)(&Count);
  if (Count == 0)
    return failure("NVIDIA's driver finds none (status {0}; check nvidia-smi "
                   "and CUDA_VISIBLE_DEVICES)",
                   static_cast<int>(Result));

  int Version = 0;
  DRIVER_CALL(cuDriverGetVersion)(&Version);
  std::vector<Gpu> Gpus;
  for (int Index = 0; Index < Count; ++Index) {
    CUdevice Device = 0;
    char Name[256] = "";
    int Major = 0;
    int Minor = 0;
    DRIVER_CALL(cuDeviceGet)(&Device, Index);
    DRIVER_CALL(cuDeviceGetName)(Name, sizeof(Name), Device);
    const auto GetAttribute = DRIVER_CALL(cuDeviceGetAttribute);
    GetAttribute(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Device);
    GetAttribute(&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Device);
    CUuuid Uuid = {};
    DRIVER_CALL(cuDeviceGetUuid)(&Uuid, Device);
    Gpus.push_back({Name, formatv("sm_{0}{1}", Major, Minor),
                    toHex(StringRef(Uuid.bytes, sizeof(Uuid.bytes))),
                    static_cast<unsigned>(Version / 1000)});
  }
  return Gpus;
}

/// HIP is loaded with RTLD_LOCAL, since it brings its own LLVM.
static Expected<std::vector<Gpu>> findAmdGpus() {
  void *Hip = nullptr;
  for (const char *Name : abi::hip::Libraries)
    Hip = Hip ? Hip : dlopen(Name, RTLD_LAZY | RTLD_LOCAL);
  if (!Hip)
    return failure("HIP (libamdhip64) is not installed");
  auto Call = [&](const char *Name, auto... Arguments) {
    return reinterpret_cast<int (*)(decltype(Arguments)...)>(dlsym(Hip, Name))(
        Arguments...);
  };
  int Count = 0;
  if (const int Status = Call("hipGetDeviceCount", &Count);
      Status || Count == 0)
    return failure("HIP finds none (status {0})", Status);

  std::vector<Gpu> Gpus;
  for (int Index = 0; Index < Count; ++Index) {
    abi::hip::Properties Properties = {};
    char Bus[32] = "";
    Call("hipGetDeviceProperties", &Properties, Index);
    Call("hipDeviceGetPCIBusId", +Bus, int{sizeof(Bus)}, Index);
    const StringRef Target =
        StringRef(Properties.Architecture).split(':').first;
    Gpus.push_back(
        {*Properties.Name ? Properties.Name : Target.str(), Target.str(), Bus});
  }
  return Gpus;
}

Expected<std::vector<Gpu>> findGpus() {
  std::vector<Gpu> Gpus;
  SmallVector<std::string> Reasons;
  for (auto *Find : {findNvidiaGpus, findAmdGpus})
    if (Expected<std::vector<Gpu>> VendorGpus = Find())
      append_range(Gpus, *VendorGpus);
    else
      Reasons.push_back(toString(VendorGpus.takeError()));
  if (Gpus.empty())
    return failure("no GPU: {0}", join(Reasons, ", and "));
  return Gpus;
}

Error withGpuLock(const Gpu &Device, function_ref<Error()> Run) {
  SmallString<128> Path;
  sys::path::system_temp_directory(/*ErasedOnReboot=*/true, Path);
  sys::path::append(Path,
                    formatv("warpheat-{0}-{1}.lock", getuid(), Device.Uuid));
  std::error_code Failure;
  raw_fd_ostream File(Path, Failure, sys::fs::CD_OpenAlways);
  if (Failure)
    return createFileError(Path, Failure);
  Expected<sys::fs::FileLocker> Lock = File.lock();
  return Lock ? Run() : createFileError(Path, Lock.takeError());
}

} // namespace warpheat
