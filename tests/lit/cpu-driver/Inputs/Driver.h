// What the tests of the CPU device's driver share.

#ifndef WARPHEAT_TESTS_CPU_DRIVER_DRIVER_H
#define WARPHEAT_TESTS_CPU_DRIVER_DRIVER_H

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>

#define EXPECT(Condition)                                                      \
  ((Condition) ? void()                                                        \
               : (std::printf("line %d: %s\n", __LINE__, #Condition),          \
                  std::exit(EXIT_FAILURE)))
#define MUST(Call) EXPECT((Call) == CUDA_SUCCESS)

constexpr unsigned Count = 64;

inline CUcontext start() {
  CUcontext Context = nullptr;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&Context, 0));
  MUST(cuCtxSetCurrent(Context));
  return Context;
}

inline CUdeviceptr zeros() {
  CUdeviceptr Data = 0;
  MUST(cuMemAlloc(&Data, Count * sizeof(int)));
  MUST(cuMemsetD8(Data, 0, Count * sizeof(int)));
  return Data;
}

inline int sum(CUdeviceptr Data) {
  int Values[Count] = {};
  MUST(cuCtxSynchronize());
  MUST(cuMemcpyDtoH(Values, Data, sizeof(Values)));
  return std::accumulate(Values, Values + Count, 0);
}

inline CUfunction functionIn(CUmodule Module, const char *Name) {
  CUfunction Function = nullptr;
  MUST(cuModuleGetFunction(&Function, Module, Name));
  return Function;
}

#endif
