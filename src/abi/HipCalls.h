// HIP's functions that the runtime calls. Each is in every version since 5.2.

#ifndef WARPHEAT_ABI_HIPCALLS_H
#define WARPHEAT_ABI_HIPCALLS_H

#include "abi/HipApi.h"
#include "abi/Launches.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int hipDeviceReset();
int hipDeviceSynchronize();
int hipFuncGetAttributes(warpheat::abi::hip::FunctionAttributes *Attributes,
                         const void *Kernel);
int hipGetDevice(int *Device);
const char *hipGetErrorString(int Error);
int hipGetLastError();
int hipGetStreamDeviceId(void *Stream);
int hipGetSymbolAddress(void **Address, const void *Symbol);
int hipLaunchKernel(const void *Kernel, warpheat::abi::Dim3 Grid,
                    warpheat::abi::Dim3 Block, void **Arguments,
                    size_t SharedBytes, void *Stream);
decltype(hipLaunchKernel) hipLaunchKernel_spt;
int hipMemGetAccess(uint64_t *Flags,
                    const warpheat::abi::hip::MemoryLocation *From,
                    void *Address);
int hipMemGetAddressRange(void **Start, size_t *Size, void *Address);
int hipMemcpyAsync(void *To, const void *From, size_t Bytes, int Kind,
                   void *Stream);
int hipMemsetAsync(void *To, int Value, size_t Bytes, void *Stream);
int hipModuleGetGlobal(void **Address, size_t *Size, void *Module,
                       const char *Name);
int hipModuleLaunchKernel(void *Kernel, unsigned GridX, unsigned GridY,
                          unsigned GridZ, unsigned BlockX, unsigned BlockY,
                          unsigned BlockZ, unsigned SharedBytes, void *Stream,
                          void **Arguments, void **Extra);
int hipModuleLoad(void **Module, const char *Path);
int hipModuleLoadData(void **Module, const void *Image);
int hipModuleLoadDataEx(void **Module, const void *Image, unsigned NumOptions,
                        void *Options, void **Values);
int hipModuleUnload(void *Module);
int hipOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                 const void *Kernel,
                                                 int Threads,
                                                 size_t SharedBytes);
int hipPeekAtLastError();
int hipPointerGetAttributes(warpheat::abi::hip::PointerAttributes *Attributes,
                            const void *Address);
int hipSetDevice(int Device);
int hipStreamGetCaptureInfo(void *Stream, int *Status, uint64_t *Id);
int hipStreamQuery(void *Stream);
int hipStreamSynchronize(void *Stream);
int hipThreadExchangeStreamCaptureMode(int *Mode);
}
// NOLINTEND(readability-identifier-naming)

#endif
