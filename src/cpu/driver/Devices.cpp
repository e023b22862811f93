// The driver's queries about devices.

#include "cpu/cudart/Allocations.h"
#include "cpu/driver/Api.h"

#include <cstdio>

using namespace llvm;
using namespace warpheat::cpu;

CUresult cuInit(unsigned Flags) {
  return asDriver(
      [&] { return Flags == 0 ? checkDevice(0) : cudaErrorInvalidValue; });
}

CUresult cuDriverGetVersion(int *Version) {
  return asDriver([&] { return cudaDriverGetVersion(Version); });
}

CUresult cuDeviceGetCount(int *Count) {
  return asDriver([&] { return cudaGetDeviceCount(Count); });
}

CUresult cuDeviceGet(CUdevice *Result, int Ordinal) {
  return withDevice(Ordinal, [&] { return store(Result, Ordinal); });
}

CUresult cuDeviceGetName(char *Name, int Size, CUdevice Ordinal) {
  return withDevice(Ordinal, [&] {
    return invalidUnless(
        Name && Size > 0 &&
        std::snprintf(Name, Size, "%s", warpheat::abi::CpuDeviceName) > 0);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid *Id, CUdevice Ordinal) {
  CUuuid Uuid = {"warpheat-cpu"};
  Uuid.bytes[sizeof(Uuid.bytes) - 1] = static_cast<char>(Ordinal);
  return withDevice(Ordinal, [&] { return store(Id, Uuid); });
}

#undef cuDeviceGetUuid
WARPHEAT_DRIVER_EXPORT CUresult cuDeviceGetUuid(CUuuid *Id, CUdevice Ordinal) {
  return cuDeviceGetUuid_v2(Id, Ordinal);
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Attribute,
                              CUdevice Ordinal) {
  // The runtime has no names for these attributes. Compression is only a hint
  // here.
  if (is_contained(
          {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
           CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
           CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED},
          Attribute))
    return withDevice(Ordinal, [&] { return store(Value, 1); });
  return asDriver([&] {
    return cudaDeviceGetAttribute(Value, static_cast<cudaDeviceAttr>(Attribute),
                                  Ordinal);
  });
}

CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice Ordinal) {
  return withDevice(Ordinal, [&] { return store(Bytes, totalMemory()); });
}

CUresult cuDeviceComputeCapability(int *Major, int *Minor, CUdevice Ordinal) {
  const CUresult Failure = cuDeviceGetAttribute(
      Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Ordinal);
  return Failure ? Failure
                 : cuDeviceGetAttribute(
                       Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                       Ordinal);
}

CUresult cuDeviceGetPCIBusId(char *Text, int Size, CUdevice Ordinal) {
  return asDriver([&] { return cudaDeviceGetPCIBusId(Text, Size, Ordinal); });
}

CUresult cuDeviceCanAccessPeer(int *CanAccess, CUdevice Ordinal,
                               CUdevice Peer) {
  return asDriver(
      [&] { return cudaDeviceCanAccessPeer(CanAccess, Ordinal, Peer); });
}
