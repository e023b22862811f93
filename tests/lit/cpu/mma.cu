// The matrix instructions that programs write as inline PTX. The digests were
// recorded on an H200.

// RUN: %scratch && %use-device
// RUN: test %arch = sm_90 || export WARPHEAT_DEVICE=cpu
// RUN: llvm-as %inputs/matrix-intrinsics.ll -o intrinsics.bc
// RUN: warpheat %clang-any-arch --offload-arch=sm_90 -O2 %s %cudart -o clang \
// RUN:   -Xclang -mlink-builtin-bitcode -Xclang intrinsics.bc -Wno-linker-warnings
// RUN: ./clang
// RUN: %if nvcc %{ warpheat %nvcc-any-arch -arch=sm_90 %s -o nvcc && ./nvcc %}

#include "Matrices.h"

// An instruction takes as many registers of each operand as it needs. D is
// written over C.
#define C1 "{%0}"
#define C2 "{%0, %1}"
#define C4 "{%0, %1, %2, %3}"
#define C8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define A1 "{%8}"
#define A2 "{%8, %9}"
#define A4 "{%8, %9, %10, %11}"
#define A8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define B1 "{%16}"
#define B2 "{%16, %17}"
#define B4 "{%16, %17, %18, %19}"
#define FOUR(Constraint, Array)                                                \
  Constraint((Array)[0]), Constraint((Array)[1]), Constraint((Array)[2]),      \
      Constraint((Array)[3])

template <typename Register> __device__ Register *ofLane(uint32_t *Matrix) {
  return reinterpret_cast<Register *>(Matrix) + (size_t{8} * threadIdx.x);
}

// NOLINTBEGIN(bugprone-macro-parentheses): asm takes only a literal.
#define KERNEL(Name, Register, Constraint, Text)                               \
  __global__ void Name(Operands *All) {                                        \
    Operands &OfBlock = All[blockIdx.x];                                       \
    const auto *A = ofLane<Register>(OfBlock.A);                               \
    const auto *B = ofLane<Register>(OfBlock.B);                               \
    auto *C = ofLane<Register>(OfBlock.C);                                     \
    asm(Text                                                                   \
        : FOUR("+" Constraint, C), FOUR("+" Constraint, C + 4)                 \
        : FOUR(Constraint, A), FOUR(Constraint, A + 4), FOUR(Constraint, B));  \
    memcpy(ofLane<Register>(OfBlock.D), C, 8 * sizeof(Register));              \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define MMA(Name, Form, D, A, B, C)                                            \
  KERNEL(Name, uint32_t, "r",                                                  \
         "mma.sync.aligned." Form " " D "," A "," B "," C ";")
#define MMA64(Name, Form, D, A, B, C)                                          \
  KERNEL(Name, double, "d",                                                    \
         "mma.sync.aligned." Form " " D "," A "," B "," C ";")

MMA(quadsRowColumn, "m8n8k4.row.col.f32.f16.f16.f32", C8, A2, B2, C8)
MMA(quadsColumnRow, "m8n8k4.col.row.f16.f16.f16.f16", C4, A2, B2, C4)
MMA(quadsWidening, "m8n8k4.row.row.f32.f16.f16.f16", C8, A2, B2, C4)
MMA(halves8, "m16n8k8.row.col.f16.f16.f16.f16", C2, A2, B1, C2)
MMA(halves16, "m16n8k16.row.col.f32.f16.f16.f32", C4, A4, B2, C4)
MMA(bfloats8, "m16n8k8.row.col.f32.bf16.bf16.f32", C4, A2, B1, C4)
MMA(bfloats16, "m16n8k16.row.col.f32.bf16.bf16.f32", C4, A4, B2, C4)
MMA(tensorFloats4, "m16n8k4.row.col.f32.tf32.tf32.f32", C4, A2, B1, C4)
MMA(tensorFloats8, "m16n8k8.row.col.f32.tf32.tf32.f32", C4, A4, B2, C4)
MMA64(doubles4, "m8n8k4.row.col.f64.f64.f64.f64.rm", C2, A1, B1, C2)
MMA64(doubles16, "m16n8k16.row.col.f64.f64.f64.f64", C4, A8, B4, C4)
MMA(bytes16, "m8n8k16.row.col.s32.u8.s8.s32", C2, A1, B1, C2)
MMA(bytes32, "m16n8k32.row.col.satfinite.s32.s8.s8.s32", C4, A4, B2, C4)
MMA(nibbles32, "m16n8k32.row.col.s32.u4.u4.s32", C4, A2, B1, C4)
MMA(nibbles64, "m16n8k64.row.col.satfinite.s32.s4.u4.s32", C4, A4, B2, C4)
MMA(bits128, "m16n8k128.row.col.s32.b1.b1.s32.xor.popc", C4, A2, B1, C4)
MMA(bits256, "m16n8k256.row.col.s32.b1.b1.s32.and.popc", C4, A4, B2, C4)
#if CUDART_VERSION >= 12040
MMA(minifloats, "m16n8k32.row.col.f32.e4m3.e5m2.f32", C4, A4, B2, C4)
#endif
KERNEL(transpose, uint32_t, "r",
       "movmatrix.sync.aligned.m8n8.trans.b16 %0, %8;")

// Each lane names a row of 16 bytes, in an order of its own.
#define MOVE(Name, Load, Store)                                                \
  __global__ void Name(Operands *All) {                                        \
    __shared__ uint4 Rows[64];                                                 \
    Operands &OfBlock = All[blockIdx.x];                                       \
    auto *Mine = &Rows[size_t{2} * threadIdx.x];                               \
    memcpy(Mine, ofLane<uint32_t>(OfBlock.A), 32);                             \
    __syncwarp();                                                              \
    uint4 *Row = &Rows[threadIdx.x * 11 % 64];                                 \
    const auto Offset = static_cast<uint32_t>(__cvta_generic_to_shared(Row));  \
    uint32_t Held[4] = {};                                                     \
    asm volatile("ldmatrix.sync.aligned.m8n8." Load ";"                        \
                 : FOUR("+r", Held)                                            \
                 : "r"(Offset), "l"(Row)                                       \
                 : "memory");                                                  \
    __syncwarp();                                                              \
    asm volatile("stmatrix.sync.aligned.m8n8." Store ";"                       \
                 :                                                             \
                 : FOUR("r", Held), "r"(Offset), "l"(Row)                      \
                 : "memory");                                                  \
    __syncwarp();                                                              \
    memcpy(ofLane<uint32_t>(OfBlock.D), Mine, 32);                             \
    memcpy(ofLane<uint32_t>(OfBlock.D + 256), Held, sizeof(Held));             \
  }

MOVE(moveOne, "x1.trans.shared.b16 " C1 ", [%4]", "x1.b16 [%5], " C1)
MOVE(moveTwo, "x2.b16 " C2 ", [%5]", "x2.trans.shared.b16 [%4], " C2)
MOVE(moveFour, "x4.trans.shared.b16 " C4 ", [%4]", "x4.shared.b16 [%4], " C4)

#ifndef __NVCC__
// These do the same as some of the kernels above, through NVVM's intrinsics.
extern "C" {
__device__ void multiplyHalves(void *A, void *B, void *C, void *D);
__device__ void multiplyBytes(void *A, void *B, void *C, void *D);
__device__ uint32_t transposeInPlace(void *Row);
}

template <bool OfHalves> __global__ void byIntrinsic(Operands *All) {
  Operands &OfBlock = All[blockIdx.x];
  auto *C = ofLane<uint32_t>(OfBlock.C);
  (OfHalves ? multiplyHalves : multiplyBytes)(
      ofLane<uint32_t>(OfBlock.A), ofLane<uint32_t>(OfBlock.B), C, C);
  memcpy(ofLane<uint32_t>(OfBlock.D), C, 32);
}

__global__ void moveByIntrinsic(Operands *All) {
  __shared__ uint4 Rows[64];
  Operands &OfBlock = All[blockIdx.x];
  auto *Mine = &Rows[size_t{2} * threadIdx.x];
  memcpy(Mine, ofLane<uint32_t>(OfBlock.A), 32);
  __syncwarp();
  const uint32_t Held[4] = {transposeInPlace(&Rows[threadIdx.x * 11 % 64])};
  __syncwarp();
  memcpy(ofLane<uint32_t>(OfBlock.D), Mine, 32);
  memcpy(ofLane<uint32_t>(OfBlock.D + 256), Held, sizeof(Held));
}
#endif

#define CHECKED(Kernel, ...) multiply(#Kernel, Kernel, __VA_ARGS__)

int main() {
  CHECKED(quadsRowColumn, F16, F16, F32, 0x76549a4e);
  CHECKED(quadsColumnRow, F16, F16, F16, 0xb3dabee6);
  CHECKED(quadsWidening, F16, F16, F16, 0xf101306b);
  CHECKED(halves8, F16, F16, F16, 0x0b2d21e1);
  CHECKED(halves16, F16, F16, F32, 0x60a97c78);
  CHECKED(bfloats8, BF16, BF16, F32, 0x5073027a);
  CHECKED(bfloats16, BF16, BF16, F32, 0xe6bf3651);
  CHECKED(tensorFloats4, F32, F32, F32, 0x31b903c3);
  CHECKED(tensorFloats8, F32, F32, F32, 0xbcd32656);
  CHECKED(doubles4, F64, F64, F64, 0xb4052228);
  CHECKED(doubles16, F64, F64, F64, 0x641023bc);
  CHECKED(bytes16, Integers, Integers, Integers, 0xdebf98a7);
  CHECKED(bytes32, Integers, Integers, Integers, 0x73e927a6);
  CHECKED(nibbles32, Integers, Integers, Integers, 0xb2e88c21);
  CHECKED(nibbles64, Integers, Integers, Integers, 0xb11fab57);
  CHECKED(bits128, Integers, Integers, Integers, 0xc16a6ee5);
  CHECKED(bits256, Integers, Integers, Integers, 0xf5ae1996);
#if CUDART_VERSION >= 12040
  CHECKED(minifloats, E4M3, E5M2, F32, 0xfca4e653);
#endif
  CHECKED(transpose, Integers, Integers, Integers, 0x93372ee3);
  CHECKED(moveOne, Integers, Integers, Integers, 0x6accdd9d);
  CHECKED(moveTwo, Integers, Integers, Integers, 0xbd1145ec);
  CHECKED(moveFour, Integers, Integers, Integers, 0x1cde11e1);
#ifndef __NVCC__
  CHECKED(byIntrinsic<true>, F16, F16, F16, 0x0b2d21e1);
  CHECKED(byIntrinsic<false>, Integers, Integers, Integers, 0xdebf98a7);
  CHECKED(moveByIntrinsic, Integers, Integers, Integers, 0x6accdd9d);
#endif
  EXPECT(!AnyDigestDiffers);
}
