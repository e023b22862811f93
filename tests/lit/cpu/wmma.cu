// The digests were recorded on an H200. They cover which elements each lane
// holds, since programs index fragment.x[], and every bit of the products.

// RUN: %scratch && %use-device
// RUN: test %arch = sm_90 || export WARPHEAT_DEVICE=cpu
// RUN: warpheat %clang-any-arch --offload-arch=sm_90 -O2 %s %cudart -o clang && ./clang
// RUN: %if nvcc %{ warpheat %nvcc-any-arch -arch=sm_90 %s -o nvcc && ./nvcc %}

#include "Matrices.h"

#include <mma.h>

using namespace nvcuda::wmma;
using Row = row_major;
using Column = col_major;
using Bit = experimental::precision::b1;

template <typename Fragment>
__device__ uint32_t mixIn(uint32_t Digest, const Fragment &Held) {
  constexpr size_t Bytes = sizeof(Held.x);
  uint32_t Words[Bytes / sizeof(uint32_t)];
  memcpy(Words, Held.x, Bytes);
  for (const uint32_t Word : Words)
    Digest = mix(Digest, Word);
  return Digest;
}

/// A comes from global memory and B from shared memory. C and D are in one or
/// the other, behind generic pointers.
template <int M, int N, int K, typename In, typename LayoutA, typename LayoutB,
          typename Addend, typename Sum = Addend, bool Saturates = false>
__global__ void product(Operands *All) {
  __shared__ Operands Copy;
  Operands &OfBlock = All[blockIdx.x];
  for (unsigned I = threadIdx.x; I < MatrixWords; I += warpSize)
    Copy.B[I] = OfBlock.B[I], Copy.C[I] = OfBlock.C[I], Copy.D[I] = 0;
  __syncthreads();
  Operands &Either = blockIdx.x % 3 == 0 ? Copy : OfBlock;
  const layout_t Layout = blockIdx.x % 2 == 0 ? mem_row_major : mem_col_major;

  fragment<matrix_a, M, N, K, In, LayoutA> A;
  fragment<matrix_b, M, N, K, In, LayoutB> B;
  fragment<accumulator, M, N, K, Addend> C;
  fragment<accumulator, M, N, K, Sum> D;
  using Stored = typename decltype(A)::storage_element_type;
  const unsigned Stride = K > 16 ? 3 * K : 48;
  load_matrix_sync(A, reinterpret_cast<Stored *>(OfBlock.A), Stride);
  load_matrix_sync(B, reinterpret_cast<Stored *>(Copy.B), Stride);
  load_matrix_sync(C, reinterpret_cast<Addend *>(Either.C), 48, Layout);
  if constexpr (std::is_same_v<In, Bit>)
    bmma_sync(D, A, B, C);
  else if constexpr (Saturates)
    mma_sync(D, A, B, C, true);
  else
    mma_sync(D, A, B, C);
  store_matrix_sync(reinterpret_cast<Sum *>(Either.D), D, 40, Layout);
  __syncthreads();

  const uint32_t Held = mixIn(mixIn(mixIn(mixIn(0, A), B), C), D);
  for (unsigned I = threadIdx.x; I < MatrixWords; I += warpSize)
    OfBlock.D[I] = mix(Held, Either.D[I]);
}

#define CHECKED(Recorded, Factor, Addend, ...)                                 \
  multiply(#__VA_ARGS__, product<__VA_ARGS__>, Factor, Factor, Addend, Recorded)

int main() {
  using namespace experimental::precision;
  using precision::tf32;
  CHECKED(0x500e20f3, F16, F32, 16, 16, 16, half, Row, Column, float);
  CHECKED(0x12dd3f63, F16, F16, 16, 16, 16, half, Column, Row, half);
  CHECKED(0xabf02984, F16, F16, 32, 8, 16, half, Row, Row, half, float);
  CHECKED(0x2710a487, F16, F32, 8, 32, 16, half, Column, Column, float, half);
  CHECKED(0xdf513948, BF16, F32, 16, 16, 16, nv_bfloat16, Row, Row, float);
  CHECKED(0x1dcaef22, BF16, F32, 32, 8, 16, nv_bfloat16, Column, Column, float);
  CHECKED(0x75eda197, BF16, F32, 8, 32, 16, nv_bfloat16, Row, Column, float);
  CHECKED(0x47bc80c8, F32, F32, 16, 16, 8, tf32, Column, Row, float);
  CHECKED(0x97356356, F64, F64, 8, 8, 4, double, Row, Column, double);
  CHECKED(0x30c65ffb, Integers, Integers, 16, 16, 16, uint8_t, Row, Column,
          int);
  CHECKED(0x98b2a664, Integers, Integers, 32, 8, 16, int8_t, Column, Row, int,
          int, true);
  CHECKED(0xa4d32cb9, Integers, Integers, 8, 32, 16, int8_t, Row, Row, int);
  CHECKED(0xb0f2da8e, Integers, Integers, 8, 8, 32, s4, Row, Column, int, int,
          true);
  CHECKED(0x07cc8092, Integers, Integers, 8, 8, 32, u4, Row, Column, int);
  CHECKED(0x1a90895a, Integers, Integers, 8, 8, 128, Bit, Row, Column, int);
  EXPECT(!AnyDigestDiffers);
}
