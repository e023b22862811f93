// What the driver says of its devices.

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

CUresult cuDeviceGet(CUdevice *Result, int Number) {
  return withDevice(Number, [&] { return give(Result, Number); });
}

CUresult cuDeviceGetName(char *Name, int Size, CUdevice Number) {
  return withDevice(Number, [&] {
    return invalidUnless(
        Name && Size > 0 &&
        std::snprintf(Name, Size, "%s", warpheat::abi::CpuDeviceName) > 0);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid *Id, CUdevice Number) {
  CUuuid Made = {"warpheat-cpu"};
  Made.bytes[sizeof(Made.bytes) - 1] = static_cast<char>(Number);
  return withDevice(Number, [&] { return give(Id, Made); });
}

#undef cuDeviceGetUuid
WARPHEAT_DRIVER_EXPORT CUresult cuDeviceGetUuid(CUuuid *Id, CUdevice Number) {
  return cuDeviceGetUuid_v2(Id, Number);
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which,
                              CUdevice Number) {
  // The runtime has no names for these. Compression is only a hint here.
  if (is_contained(
          {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
           CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
           CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED},
          Which))
    return withDevice(Number, [&] { return give(Value, 1); });
  return asDriver([&] {
    return cudaDeviceGetAttribute(Value, static_cast<cudaDeviceAttr>(Which),
                                  Number);
  });
}

CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice Number) {
  return withDevice(Number, [&] { return give(Bytes, totalMemory()); });
}

CUresult cuDeviceComputeCapability(int *Major, int *Minor, CUdevice Number) {
  const CUresult Failure = cuDeviceGetAttribute(
      Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Number);
  return Failure
             ? Failure
             : cuDeviceGetAttribute(
                   Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Number);
}

CUresult cuDeviceGetPCIBusId(char *Text, int Size, CUdevice Number) {
  return asDriver([&] { return cudaDeviceGetPCIBusId(Text, Size, Number); });
}

CUresult cuDeviceCanAccessPeer(int *Can, CUdevice Number, CUdevice Peer) {
  return asDriver([&] { return cudaDeviceCanAccessPeer(Can, Number, Peer); });
}
