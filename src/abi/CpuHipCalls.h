// The HIP functions that the CPU device implements. Each HIP object has stubs
// for all of them, since the program's other files may call any.

#ifndef WARPHEAT_ABI_CPUHIPCALLS_H
#define WARPHEAT_ABI_CPUHIPCALLS_H

namespace warpheat::abi {

/// Each behaves like its CUDA counterpart, unless src/cpu/hip defines it.
constexpr char CpuHipCalls[] =
    "__hipPopCallConfiguration __hipPushCallConfiguration "
    "__hipRegisterFatBinary "
    "__hipRegisterFunction __hipRegisterManagedVar __hipRegisterVar "
    "__hipUnregisterFatBinary hipDeviceCanAccessPeer "
    "hipDeviceDisablePeerAccess "
    "hipDeviceEnablePeerAccess hipDeviceGetAttribute hipDeviceGetCacheConfig "
    "hipDeviceGetLimit hipDeviceGetName hipDeviceGetPCIBusId "
    "hipDeviceGetStreamPriorityRange hipDeviceReset hipDeviceSetCacheConfig "
    "hipDeviceSetLimit hipDeviceSetSharedMemConfig hipDeviceSynchronize "
    "hipEventCreate hipEventCreateWithFlags hipEventDestroy "
    "hipEventElapsedTime "
    "hipEventQuery hipEventRecord hipEventSynchronize hipExtLaunchKernel "
    "hipFree "
    "hipFreeAsync hipFreeHost hipFuncGetAttributes hipFuncSetAttribute "
    "hipFuncSetCacheConfig hipFuncSetSharedMemConfig hipGetDevice "
    "hipGetDeviceCount hipGetDeviceFlags hipGetDeviceProperties "
    "hipGetDevicePropertiesR0600 hipGetErrorName hipGetErrorString "
    "hipGetLastError hipGetStreamDeviceId hipGetSymbolAddress hipGetSymbolSize "
    "hipGraphAddKernelNode hipGraphKernelNodeGetParams "
    "hipGraphKernelNodeSetParams hipGraphCreate hipGraphDestroy "
    "hipGraphExecDestroy hipGraphGetNodes "
    "hipGraphInstantiate hipGraphInstantiateWithFlags hipGraphLaunch "
    "hipHostAlloc "
    "hipHostFree hipHostGetDevicePointer hipHostMalloc hipHostRegister "
    "hipHostUnregister hipInit hipLaunchCooperativeKernel hipLaunchHostFunc "
    "hipLaunchKernel hipLaunchKernel_spt hipMalloc hipMalloc3D hipMallocAsync "
    "hipMallocHost hipMallocManaged hipMallocPitch hipMemAdvise "
    "hipMemGetAccess "
    "hipMemGetAddressRange hipMemGetInfo hipMemPrefetchAsync hipMemcpy "
    "hipMemcpy2D hipMemcpy2DAsync hipMemcpy3D hipMemcpyAsync hipMemcpyDtoD "
    "hipMemcpyDtoH hipMemcpyFromSymbol hipMemcpyFromSymbolAsync hipMemcpyHtoD "
    "hipMemcpyPeer hipMemcpyToSymbol hipMemcpyToSymbolAsync "
    "hipMemcpyWithStream "
    "hipMemset hipMemset2D hipMemset3D hipMemsetAsync hipModuleGetFunction "
    "hipModuleGetGlobal hipModuleLaunchKernel hipModuleLoad hipModuleLoadData "
    "hipModuleLoadDataEx hipModuleUnload "
    "hipOccupancyMaxActiveBlocksPerMultiprocessor hipPeekAtLastError "
    "hipPointerGetAttributes hipProfilerStart hipProfilerStop hipSetDevice "
    "hipSetDeviceFlags hipStreamAddCallback hipStreamBeginCapture "
    "hipStreamCreate hipStreamCreateWithFlags hipStreamCreateWithPriority "
    "hipStreamDestroy hipStreamEndCapture hipStreamGetCaptureInfo "
    "hipStreamGetFlags hipStreamGetPriority hipStreamIsCapturing "
    "hipStreamQuery "
    "hipStreamSynchronize hipStreamWaitEvent "
    "hipThreadExchangeStreamCaptureMode";

} // namespace warpheat::abi

#endif
