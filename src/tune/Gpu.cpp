#include "tune/Gpu.h"

#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cuda.h>
#include <unistd.h>

using namespace llvm;

/// The driver is loaded by hand, so that Warpheat starts without one.
#define DRIVER_CALL(Name)                                                      \
  reinterpret_cast<decltype(&(Name))>(Driver.getAddressOfSymbol(#Name))

namespace warpheat {

Expected<std::vector<Gpu>> findGpus() {
  sys::DynamicLibrary Driver =
      sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  if (!Driver.isValid())
    return failure("no NVIDIA GPU: its driver (libcuda.so.1) is not installed");
  int Count = 0;
  CUresult Result = DRIVER_CALL(cuInit)(0);
  if (Result == CUDA_SUCCESS)
    Result = DRIVER_CALL(cuDeviceGetCount)(&Count);
  if (Count == 0)
    return failure("no NVIDIA GPU: the driver finds none (status {0}); check "
                   "nvidia-smi and CUDA_VISIBLE_DEVICES",
                   static_cast<int>(Result));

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
                    toHex(StringRef(Uuid.bytes, sizeof(Uuid.bytes)))});
  }
  return Gpus;
}

Error takeTurn(const Gpu &On, function_ref<Error()> Run) {
  SmallString<128> Path;
  sys::path::system_temp_directory(/*ErasedOnReboot=*/true, Path);
  sys::path::append(Path, formatv("warpheat-{0}-{1}.lock", getuid(), On.Uuid));
  std::error_code Failure;
  raw_fd_ostream File(Path, Failure, sys::fs::CD_OpenAlways);
  if (Failure)
    return createFileError(Path, Failure);
  Expected<sys::fs::FileLocker> Held = File.lock();
  return Held ? Run() : createFileError(Path, Held.takeError());
}

} // namespace warpheat
