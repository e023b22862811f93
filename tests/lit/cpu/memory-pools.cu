// RUN: %scratch && warpheat --device cpu %clang -O2 %s %cudart -o app && ./app

#include "Test.h"

#include <cstdint>

__global__ void number(int *Out) {
  Out[threadIdx.x] = static_cast<int>(threadIdx.x);
}

static uint64_t bytes(cudaMemPool_t Pool, cudaMemPoolAttr Attribute) {
  uint64_t Value = 0;
  EXPECT(!cudaMemPoolGetAttribute(Pool, Attribute, &Value));
  return Value;
}

static void useDefaultPool(cudaMemPool_t Pool) {
  uint64_t Threshold = 1234;
  EXPECT(!cudaMemPoolSetAttribute(Pool, cudaMemPoolAttrReleaseThreshold,
                                  &Threshold));
  EXPECT(bytes(Pool, cudaMemPoolAttrReleaseThreshold) == 1234);

  int *First = nullptr;
  int *Second = nullptr;
  int Last = 0;
  EXPECT(!cudaMallocAsync(&First, 128, nullptr) &&
         !cudaMallocAsync(&Second, 64, nullptr));
  number<<<1, 32>>>(First);
  EXPECT(!cudaMemcpy(&Last, First + 31, sizeof(int), cudaMemcpyDefault) &&
         Last == 31);
  EXPECT(!cudaFreeAsync(First, nullptr));
  // The second allocation is left, and both together took 128 + 64 bytes.
  EXPECT(bytes(Pool, cudaMemPoolAttrUsedMemCurrent) == 64);
  EXPECT(bytes(Pool, cudaMemPoolAttrUsedMemHigh) == 192);
  EXPECT(!cudaFree(Second) && bytes(Pool, cudaMemPoolAttrUsedMemCurrent) == 0);
  EXPECT(cudaMemPoolDestroy(Pool) == cudaErrorInvalidValue);
}

static void useCreatedPool(cudaMemPool_t Default) {
  cudaMemPoolProps Wanted = {};
  Wanted.allocType = cudaMemAllocationTypePinned;
  Wanted.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t Pool = nullptr;
  int *Named = nullptr;
  int *Implied = nullptr;
  EXPECT(!cudaMemPoolCreate(&Pool, &Wanted) &&
         !cudaMallocAsync(&Named, 8, Pool, nullptr));
  EXPECT(!cudaDeviceSetMemPool(0, Pool) &&
         !cudaMallocAsync(&Implied, 16, nullptr));
  EXPECT(bytes(Pool, cudaMemPoolAttrUsedMemCurrent) == 8 + 16);

  // Memory outlives its pool, and the device goes back to its default pool.
  EXPECT(!cudaMemPoolDestroy(Pool) && !cudaMemset(Named, 0, 8));
  EXPECT(!cudaFreeAsync(Named, nullptr) && !cudaFreeAsync(Implied, nullptr));
  EXPECT(!cudaDeviceGetMemPool(&Pool, 0) && Pool == Default);
}

int main() {
  int Supported = 0;
  cudaMemPool_t Default = nullptr;
  EXPECT(
      !cudaDeviceGetAttribute(&Supported, cudaDevAttrMemoryPoolsSupported, 0) &&
      Supported == 1);
  EXPECT(!cudaDeviceGetDefaultMemPool(&Default, 0));
  useDefaultPool(Default);
  useCreatedPool(Default);
}
