// The PTX is found in each form that nvcc gives a module, and variants of its
// kernels assemble in a module of their own.
//
// REQUIRES: nvcc
// RUN: %scratch
// RUN: %nvcc-any-arch -arch=sm_80 -ptx %s -o plain.ptx
// RUN: %lift-ptx --hash plain.ptx > plain.hash
// RUN: grep ' usesAll$' plain.hash
//
// Toolkits before 12.8 have no modes, and compress with LZ4.
// RUN: bash -c 'for mode in none speed size; do \
// RUN:   flags=--compress-mode=$mode; \
// RUN:   %cuda-bin/fatbinary --help | grep -q compress-mode || flags=; \
// RUN:   %nvcc-any-arch -arch=sm_80 -fatbin -Xfatbin -compress-all $flags plain.ptx -o $mode.fatbin && \
// RUN:   %lift-ptx --find=86 $mode.fatbin > $mode.ptx && \
// RUN:   %lift-ptx --hash $mode.ptx | diff - plain.hash || exit 1; done'
// RUN: not %lift-ptx --find=75 size.fatbin 2>&1 | FileCheck %s --check-prefix=OLDER
// OLDER: its module has no PTX for sm_75; build it with -gencode arch=compute_75,code=compute_75
//
// Neither line information, another path nor an earlier kernel changes a hash.
// RUN: cp %s moved.cu
// RUN: %nvcc-any-arch -arch=sm_80 -cubin -lineinfo -DEARLIER moved.cu
// RUN: %lift-ptx --find=80 moved.cubin > moved.ptx
// RUN: %cuda-bin/ptxas -arch=sm_80 moved.ptx -o /dev/null
// RUN: %lift-ptx --hash moved.ptx | grep -v earlier | diff - plain.hash
//
// RUN: %lift-ptx --detach moved.ptx > detached.ptx
// RUN: %cuda-bin/ptxas -arch=sm_80 detached.ptx -o /dev/null
// RUN: FileCheck %s < detached.ptx --implicit-check-not='.global {{.*}} Counters'
// CHECK: Globals:
// CHECK-DAG: Counters
// CHECK-DAG: Unified
// CHECK-DAG: Calls
// CHECK: Constants: Weights{{$}}
// CHECK: .entry usesAll_lifted

#include <cstdio>

// Only nvcc has managed variables, and the linter is Clang.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wignored-attributes"
#endif

#ifdef EARLIER
extern "C" __global__ void earlier(int Count) { printf("first %d\n", Count); }
#endif

__device__ int Counters[4] = {1, 2, 3, 4};
__managed__ int Unified;
__constant__ float Weights[8] = {1, 2};
static __device__ int Calls;

// nvcc gives what is in this namespace a name that depends on the file's path.
namespace {
// NOLINTNEXTLINE(llvm-prefer-static-over-anonymous-namespace)
__noinline__ __device__ float weigh(float Value, int Index) {
  ++Calls;
  return Value * Weights[Index & 7] + Counters[1];
}
} // namespace

extern "C" __global__ void usesAll(float *Data, int Count) {
  __shared__ float Fixed[32];
  extern __shared__ float Dynamic[];
  Fixed[threadIdx.x] = Dynamic[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  if (Count > 3)
    printf("%s %d\n", "count", Count);
  Unified = atomicAdd(&Counters[2], 1);
  Data[0] = weigh(Fixed[Count] + Dynamic[Count], Count) + sinf(Data[1]) +
            Weights[Count];
}
