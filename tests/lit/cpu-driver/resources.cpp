// Contexts, mapped memory, textures and the linker of the CPU device's driver.
//
// REQUIRES: nvcc, cpu-driver
// RUN: %scratch
// RUN: %nvcc-any-arch -arch=sm_90 -rdc=true -ptx %S/Inputs/caller.cu -o caller.ptx
// RUN: %nvcc-any-arch -arch=sm_90 -rdc=true -ptx %S/Inputs/caller.cu -DCALLEE -o callee.ptx
// RUN: %driver-program %s -Wl,-z,now -o app
// RUN: env WARPHEAT_CPU_DEVICES=2 LD_LIBRARY_PATH=%libraries/cpu-driver ./app 2>&1 | FileCheck %s
// CHECK: the CPU device does not support the driver's cuDestroyExternalMemory
// CHECK-NEXT: CUDA_ERROR_NOT_SUPPORTED

#include "Inputs/Driver.h"

#include <vector>

static CUcontext current() {
  CUcontext Context = nullptr;
  MUST(cuCtxGetCurrent(&Context));
  return Context;
}

static CUmodule loadLinked() {
  CUlinkState Link = nullptr;
  MUST(cuLinkCreate(0, nullptr, nullptr, &Link));
  for (const char *Path : {"caller.ptx", "callee.ptx"})
    MUST(cuLinkAddFile(Link, CU_JIT_INPUT_PTX, Path, 0, nullptr, nullptr));
  void *Image = nullptr;
  CUmodule Module = nullptr;
  MUST(cuLinkComplete(Link, &Image, nullptr));
  MUST(cuModuleLoadData(&Module, Image));
  MUST(cuLinkDestroy(Link));
  return Module;
}

static void endSecondContext(CUcontext Primary) {
  const CUdeviceptr Kept = zeros();
  CUcontext Second = nullptr;
#if CUDA_VERSION >= 13000
  MUST(cuCtxCreate(&Second, nullptr, 0, 0));
#else
  MUST(cuCtxCreate(&Second, 0, 0));
#endif
  EXPECT(current() == Second);
  CUmodule Module = loadLinked();
  MUST(cuCtxDestroy(Second));
  // That destroys the context's modules, but not the other context's memory.
  EXPECT(current() == Primary && sum(Kept) == 0);
  EXPECT(cuModuleUnload(Module) == CUDA_ERROR_INVALID_HANDLE);
  EXPECT(cuCtxPushCurrent(Second) == CUDA_ERROR_INVALID_CONTEXT);
}

static void mapTwice() {
  const CUmemAllocationProp Wanted = {
      .type = CU_MEM_ALLOCATION_TYPE_PINNED,
      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  size_t Size = 0;
  CUmemGenericAllocationHandle Piece = 0;
  CUdeviceptr Start = 0;
  MUST(cuMemGetAllocationGranularity(&Size, &Wanted,
                                     CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  MUST(cuMemCreate(&Piece, Size, &Wanted, 0));
  MUST(cuMemAddressReserve(&Start, 2 * Size, 0, 0, 0));
  MUST(cuMemMap(Start, Size, 0, Piece, 0));
  EXPECT(cuMemMap(Start, Size, 0, Piece, 0) == CUDA_ERROR_INVALID_VALUE);
  MUST(cuMemMap(Start + Size, Size, 0, Piece, 0));
  MUST(cuMemRelease(Piece));

  // Of 10 words across both mappings, the last 6 also show at the start: 6 * 7.
  MUST(cuMemsetD32(Start + Size - (4 * sizeof(int)), 7, 10));
  EXPECT(sum(Start) == 42);
  MUST(cuMemUnmap(Start, 2 * Size));
  EXPECT(cuMemsetD32(Start, 0, 1) == CUDA_ERROR_INVALID_VALUE);
  MUST(cuMemAddressFree(Start, 2 * Size));
}

static void fetchFromArray() {
  std::vector<float> Texels(size_t{2} * Count);
  std::iota(Texels.begin(), Texels.end(), 0);
  const CUDA_ARRAY_DESCRIPTOR Shape = {Count, 2, CU_AD_FORMAT_FLOAT, 1};
  CUDA_RESOURCE_DESC Source = {};
  MUST(cuArrayCreate(&Source.res.array.hArray, &Shape));
  const CUDA_MEMCPY2D Copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                              .srcHost = Texels.data(),
                              .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                              .dstArray = Source.res.array.hArray,
                              .WidthInBytes = Count * sizeof(float),
                              .Height = 2};
  MUST(cuMemcpy2D(&Copy));
  const CUDA_TEXTURE_DESC Settings = {};
  CUtexObject Texture = 0;
  MUST(cuTexObjectCreate(&Texture, &Source, &Settings, nullptr));

  CUfunction Fetch = functionIn(loadLinked(), "fetch");
  int Blocks = 0;
  int Threads = 0;
  // 132 multiprocessors hold 2048 threads each, in at most 32 blocks.
  MUST(cuOccupancyMaxPotentialBlockSize(&Blocks, &Threads, Fetch, nullptr, 0,
                                        100));
  EXPECT(Threads == Count && Blocks == 132 * 32);
  CUdeviceptr Data = zeros();
  void *Arguments[] = {&Data, &Texture};
  MUST(cuLaunchKernel(Fetch, 1, 1, 1, Count, 1, 1, 0, nullptr, Arguments,
                      nullptr));
  // The second row is 64 to 127, and twice its sum is 64 * (64 + 127).
  EXPECT(sum(Data) == 64 * 191);
}

static int deviceOf(CUdeviceptr Address) {
  CUpointer_attribute Attribute = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
  int Device = -1;
  void *Answer = &Device;
  MUST(cuPointerGetAttributes(1, &Attribute, &Answer, Address));
  return Device;
}

static void allocateOnEachDevice() {
  const CUdeviceptr OnFirst = zeros();
  CUcontext Second = nullptr;
  MUST(cuDevicePrimaryCtxRetain(&Second, 1));
  MUST(cuCtxPushCurrent(Second));
  EXPECT(deviceOf(OnFirst) == 0 && deviceOf(zeros()) == 1);
  MUST(cuCtxPopCurrent(&Second));
}

int main() {
  endSecondContext(start());
  mapTwice();
  fetchFromArray();
  allocateOnEachDevice();
  const char *Name = nullptr;
  MUST(cuGetErrorName(cuDestroyExternalMemory(nullptr), &Name));
  std::puts(Name);
}
