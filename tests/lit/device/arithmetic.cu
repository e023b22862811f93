// RUN: %scratch && %use-device && %check-counts %s %clang %cudart

#include "Test.h"

#include <cstdint>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>

// The arguments keep the compiler from working the answers out.
// CHECK-LABEL: compute:
// CHECK: Function count: 1
extern "C" __global__ void compute(float One, unsigned Bits) {
  assert(fabsf(expf(One) - 2.7182818F) < 1e-6F &&
         fabs(4 * atan(1.0 * One) - M_PI) < 1e-15);
  assert(fabsf(__sinf(One) - 0.84147098F) < 1e-5F && powf(2 * One, 10) == 1024);
  assert(__fadd_ru(One, 0x1p-30F) == 1 + 0x1p-23F &&
         __fadd_rd(One, 0x1p-30F) == 1);
  assert(__float2int_rn(2.5F * One) == 2 && __float2int_ru(2.25F * One) == 3);
  assert(__float2int_rz(1e20F * One) == INT32_MAX &&
         __float2uint_rz(-One) == 0);

  assert(signbit(fminf(One - 1, -(One - 1))) &&
         !signbit(fmaxf(-(One - 1), One - 1)));

  // Halves have 11 bits, and bfloat16 has 8; ties go to even.
  assert(__half2float(__hadd(__float2half(2048), __float2half(3 * One))) ==
         2052);
  assert(__bfloat162float(
             __hadd(__float2bfloat16(256), __float2bfloat16(One))) == 256);
  // 17 * 17 = 289 is a tie, which even a tiny addend breaks.
  const __nv_bfloat16 Root = __float2bfloat16(17 * One);
  assert(__bfloat162float(__hfma(Root, Root, __float2bfloat16(1e-30F))) == 290);
  const __half2 Pair = __floats2half2_rn(One, 3 * One);
  assert(__low2float(__hfma2(Pair, Pair, Pair)) == 2 &&
         __high2float(__hfma2(Pair, Pair, Pair)) == 12);
  assert(__hgt(Pair.y, Pair.x) &&
         __half2float(hsqrt(__float2half(9 * One))) == 3);

  assert(__popc(Bits) == 13 && __clz(Bits) == 3 && __ffs(Bits) == 4);
  assert(__brev(Bits) == 0x1e6a2c48 &&
         __byte_perm(Bits, 0, 0x0123) == 0x78563412);
  assert(__funnelshift_l(Bits, Bits, 8) == 0x34567812 &&
         __umulhi(Bits, 256) == 0x12);
  assert(__fns(Bits, 0, 5) == 9 && __fns(Bits, 31, -2) == 25);

  unsigned Low = ~0U, High = 0;
  asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, 0;"
      : "+r"(Low), "+r"(High)
      : "r"(Bits));
  assert(Low == Bits - 1 && High == 1);
}

int main() {
  compute<<<1, 1>>>(1, 0x12345678);
  finish();
}
