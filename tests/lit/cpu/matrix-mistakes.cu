// RUN: %scratch && warpheat --device cpu %clang-any-arch --offload-arch=sm_80 -O2 %s %cudart -o app
// RUN: ./app -
// RUN: not ./app f 2>&1 | FileCheck %s --check-prefix=FEW
// RUN: not ./app o 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: not ./app r 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: not ./app s 2>&1 | FileCheck %s --check-prefix=SPARSE

#include "Test.h"

#include <mma.h>

__global__ void misuse(char Step, float *Out) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) float Tile[16 * 16];
  fragment<accumulator, 16, 16, 16, float> Sum;
  fill_fragment(Sum, 1);
  // FEW: matrix-mistakes.cu:[[@LINE+2]]: wmma{{.*}} must be run by all 32 lanes of a warp together
  // OUTSIDE: matrix-mistakes.cu:[[@LINE+1]]: out-of-range access to shared memory
  store_matrix_sync(Tile, Sum, Step == 'o' ? 20 : 16, mem_row_major);

  // The last of the eight rows starts at the array's end, or 4 floats before.
  const float *Row = Tile + (Step == 'r' ? 228 : 224) + threadIdx.x * 4;
  unsigned Held = 0;
  // ROW: matrix-mistakes.cu:[[@LINE+1]]: out-of-range access to shared memory
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];"
               : "=r"(Held)
               : "l"(Row)
               : "memory");
  // SPARSE: matrix-mistakes.cu:[[@LINE+2]]: the CPU device does not support the PTX instruction mma.sp.sync
  if (Step == 's')
    asm("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 "
        "{%0, %0}, {%0, %0}, {%0, %0}, {%0, %0}, %0, 0;"
        : "+r"(Held));
  Out[threadIdx.x] = __uint_as_float(Held);
}

int main(int /*Count*/, char **Words) {
  const char Step = Words[1][0];
  auto *Out = shared<float>(32);
  misuse<<<1, Step == 'f' ? 16 : 32>>>(Step, Out);
  finish();
  EXPECT(Out[31] == 1);
}
