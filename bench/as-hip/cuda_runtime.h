// Lets the CUDA sources of the benchmarks and tests compile as HIP:
//
//   clang++ -x hip -Ibench/as-hip -include cuda_runtime.h

#ifndef WARPHEAT_BENCH_AS_HIP_H
#define WARPHEAT_BENCH_AS_HIP_H

#pragma clang system_header

// The variant passes must see a barrier's fences as they do in a GPU's code,
// and not as calls to the CPU device.
#undef WARPHEAT_HIP5_HAS_FENCE
#include "../../src/abi/Hip5.h"

#include <hip/hip_runtime.h>

// HIP's errors are [[nodiscard]], and older headers make __noinline__ empty.
#pragma clang diagnostic ignored "-Wunused-value"
#undef __noinline__
#define __trap() __builtin_trap()

// A CUDA warp is 32 lanes of a wave.
#define __shfl_sync(Lanes, Value, From) ((void)(Lanes), __shfl(Value, From, 32))
#define __shfl_down_sync(Lanes, Value, By)                                     \
  ((void)(Lanes), __shfl_down(Value, By, 32))
#define __shfl_up_sync(Lanes, Value, By)                                       \
  ((void)(Lanes), __shfl_up(Value, By, 32))
#define __shfl_xor_sync(Lanes, Value, By)                                      \
  ((void)(Lanes), __shfl_xor(Value, By, 32))
#define __ballot_sync(Lanes, Holds)                                            \
  ((Lanes) & static_cast<unsigned>(__ballot(Holds) >> (__lane_id() & 32)))
#define __syncwarp() __builtin_amdgcn_wave_barrier()

#define cudaDeviceReset hipDeviceReset
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaErrorInvalidDevice hipErrorInvalidDevice
#define cudaError_t hipError_t
#define cudaEventCreate hipEventCreate
#define cudaEventRecord hipEventRecord
#define cudaEvent_t hipEvent_t
#define cudaFree hipFree
#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetErrorName hipGetErrorName
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaGetSymbolAddress hipGetSymbolAddress
#define cudaGraphExec_t hipGraphExec_t
#define cudaGraphGetNodes hipGraphGetNodes
#define cudaGraphInstantiate hipGraphInstantiate
#define cudaGraphInstantiateWithFlags hipGraphInstantiateWithFlags
#define cudaGraphKernelNodeGetParams hipGraphKernelNodeGetParams
#define cudaGraphKernelNodeSetParams hipGraphKernelNodeSetParams
#define cudaGraphLaunch hipGraphLaunch
#define cudaGraphNode_t hipGraphNode_t
#define cudaGraph_t hipGraph_t
#define cudaKernelNodeParams hipKernelNodeParams
#define cudaLaunchKernel hipLaunchKernel
#define cudaMalloc hipMalloc
#define cudaMallocManaged hipMallocManaged
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyFromSymbol hipMemcpyFromSymbol
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemcpyToSymbol hipMemcpyToSymbol
#define cudaMemset hipMemset
#define cudaMemsetAsync hipMemsetAsync
#define cudaSetDevice hipSetDevice
#define cudaStreamBeginCapture hipStreamBeginCapture
#define cudaStreamCaptureModeGlobal hipStreamCaptureModeGlobal
#define cudaStreamCreate hipStreamCreate
#define cudaStreamCreateWithFlags hipStreamCreateWithFlags
#define cudaStreamEndCapture hipStreamEndCapture
#define cudaStreamNonBlocking hipStreamNonBlocking
#define cudaStreamPerThread hipStreamPerThread
#define cudaStreamWaitEvent hipStreamWaitEvent
#define cudaStream_t hipStream_t
#define cudaSuccess hipSuccess

#endif
