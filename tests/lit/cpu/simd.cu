// The SIMD intrinsics, and PTX's video instructions. The digests were recorded
// on an H200.

// RUN: %scratch && %use-device
// RUN: test %arch = sm_90 || export WARPHEAT_DEVICE=cpu
// RUN: warpheat %clang-any-arch --offload-arch=sm_90 -O2 %s %cudart -o clang && ./clang
// RUN: %if nvcc %{ warpheat %nvcc-any-arch -arch=sm_90 %s -o nvcc && ./nvcc %}

#include "Digests.h"

constexpr size_t NumCases = 1024;

template <typename... Words> __device__ uint32_t mixAll(Words... Results) {
  uint32_t Digest = 0;
  ((Digest = mix(Digest, static_cast<uint32_t>(Results))), ...);
  return Digest;
}

#define FAMILY(Name, ...)                                                      \
  __global__ void Name(const uint3 *In, uint32_t *Out) {                       \
    [[maybe_unused]] const uint32_t A = In[threadIdx.x].x,                     \
                                    B = In[threadIdx.x].y,                     \
                                    C = In[threadIdx.x].z;                     \
    Out[threadIdx.x] = mixAll(__VA_ARGS__);                                    \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): asm takes only a literal.
#define PTX(Text)                                                              \
  [=] {                                                                        \
    uint32_t D = 0;                                                            \
    asm(Text : "=r"(D) : "r"(A), "r"(B), "r"(C));                              \
    return D;                                                                  \
  }()
// NOLINTEND(bugprone-macro-parentheses)

/// Wraps an intrinsic that also reports which argument it chose.
#define CHOICE(Intrinsic, ...)                                                 \
  [=] {                                                                        \
    bool Chose[2] = {};                                                        \
    const auto Result = Intrinsic(A, B, __VA_ARGS__);                          \
    return mixAll(Result, Chose[0], Chose[1]);                                 \
  }()

FAMILY(sums, __vadd2(A, B), __vadd4(A, B), __vaddss2(A, B), __vaddss4(A, B),
       __vaddus2(A, B), __vaddus4(A, B), __vsub2(A, B), __vsub4(A, B),
       __vsubss2(A, B), __vsubss4(A, B), __vsubus2(A, B), __vsubus4(A, B))
FAMILY(signs, __vabs2(A), __vabs4(A), __vabsss2(A), __vabsss4(A), __vneg2(A),
       __vneg4(A), __vnegss2(A), __vnegss4(A))
FAMILY(averages, __vavgs2(A, B), __vavgs4(A, B), __vavgu2(A, B), __vavgu4(A, B),
       __vhaddu2(A, B), __vhaddu4(A, B))
FAMILY(distances, __vabsdiffs2(A, B), __vabsdiffs4(A, B), __vabsdiffu2(A, B),
       __vabsdiffu4(A, B), __vsads2(A, B), __vsads4(A, B), __vsadu2(A, B),
       __vsadu4(A, B))
FAMILY(extremes, __vmaxs2(A, B), __vmaxs4(A, B), __vmaxu2(A, B), __vmaxu4(A, B),
       __vmins2(A, B), __vmins4(A, B), __vminu2(A, B), __vminu4(A, B))
FAMILY(masks, __vcmpeq2(A, B), __vcmpeq4(A, B), __vcmpne2(A, B),
       __vcmpne4(A, B), __vcmpges2(A, B), __vcmpges4(A, B), __vcmpgeu2(A, B),
       __vcmpgeu4(A, B), __vcmpgts2(A, B), __vcmpgts4(A, B), __vcmpgtu2(A, B),
       __vcmpgtu4(A, B), __vcmples2(A, B), __vcmples4(A, B), __vcmpleu2(A, B),
       __vcmpleu4(A, B), __vcmplts2(A, B), __vcmplts4(A, B), __vcmpltu2(A, B),
       __vcmpltu4(A, B))
FAMILY(flags, __vseteq2(A, B), __vseteq4(A, B), __vsetne2(A, B),
       __vsetne4(A, B), __vsetges2(A, B), __vsetges4(A, B), __vsetgeu2(A, B),
       __vsetgeu4(A, B), __vsetgts2(A, B), __vsetgts4(A, B), __vsetgtu2(A, B),
       __vsetgtu4(A, B), __vsetles2(A, B), __vsetles4(A, B), __vsetleu2(A, B),
       __vsetleu4(A, B), __vsetlts2(A, B), __vsetlts4(A, B), __vsetltu2(A, B),
       __vsetltu4(A, B))
FAMILY(dotProducts, __dp4a(A, B, C), __dp4a(int(A), int(B), int(C)),
       __dp2a_lo(A, B, C), __dp2a_lo(int(A), int(B), int(C)),
       __dp2a_hi(A, B, C), __dp2a_hi(int(A), int(B), int(C)))
FAMILY(scalarVideo, PTX("vadd.s32.u32.s32.sat %0, %1.b0, %2.h1;"),
       PTX("vadd.u32.u32.u32.sat %0, %1, %2;"),
       PTX("vsub.s32.s32.u32.sat %0.h1, %1.h1, %2.b2, %3;"),
       PTX("vsub.u32.s32.s32.sat %0.b2, %1.b1, %2.b3, %3;"),
       PTX("vabsdiff.s32.s32.s32.add %0, %1, %2, %3;"),
       PTX("vmin.s32.u32.s32.sat.max %0, %1, %2.h0, %3;"),
       PTX("vmax.u32.u32.u32.min %0, %1.b3, %2, %3;"),
       PTX("vshl.u32.u32.u32.clamp.add %0, %1, %2.b0, %3;"),
       PTX("vshl.s32.s32.u32.sat.wrap %0, %1.h0, %2;"),
       PTX("vshr.s32.s32.u32.clamp %0, %1, %2;"),
       PTX("vset.s32.u32.lt %0, %1, %2;"),
       PTX("vset.u32.u32.ge.add %0, %1.h1, %2.h0, %3;"))
FAMILY(videoEdges, PTX("vadd.s32.u32.s32 %0.h1, %1, %2.b0, %3;"),
       PTX("vadd.u32.u32.s32.min %0, %1, %2.b2, %3;"),
       PTX("vshl.u32.s32.u32.sat.wrap.min %0, %1, %2.b1, %3;"),
       PTX("vshl.s32.s32.u32.sat.clamp %0.b1, %1, %2.b0, %3;"),
       PTX("vset.s32.u32.lt.min %0, %1, %2, %3;"),
       PTX("vmad.u32.u32.u32.sat.shr7 %0, %1.b1, %2, %3;"))
FAMILY(videoProducts, PTX("vmad.u32.u32.u32 %0, %1.h0, %2.h1, %3;"),
       PTX("vmad.s32.s32.u32.sat %0, %1, %2.b1, -%3;"),
       PTX("vmad.s32.s32.s32.sat.shr15 %0, -%1.h0, %2.h0, %3;"),
       PTX("vmad.u32.u32.u32.po.shr7 %0, %1.b2, %2.b0, %3;"))
FAMILY(packedVideo, PTX("vadd2.s32.s32.u32.sat %0.h0, %1.h02, %2.h31, %3;"),
       PTX("vsub2.u32.u32.s32.add %0, %1, %2, %3;"),
       PTX("vavrg2.s32.s32.s32 %0, %1, %2, %3;"),
       PTX("vset2.s32.s32.le.add %0.h1, %1, %2.h00, %3;"),
       PTX("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;"),
       PTX("vmin4.s32.u32.s32.sat %0.b320, %1.b7150, %2.b2266, %3;"),
       PTX("vmax4.s32.s32.s32.add %0.b31, %1, %2, %3;"),
       PTX("vset4.u32.s32.ne %0.b10, %1.b0123, %2, %3;"))
FAMILY(tensorFloats, PTX("cvt.rna.tf32.f32 %0, %1;"),
       PTX("cvt.rn.tf32.f32 %0, %2;"), PTX("cvt.rz.relu.tf32.f32 %0, %3;"))
FAMILY(minifloats,
       PTX("{.reg .b16 h, l; cvt.rn.satfinite.e4m3x2.f32 h, %1, %2; "
           "cvt.rn.satfinite.relu.e5m2x2.f16x2 l, %3; mov.b32 %0, {l, h};}"),
       PTX("{.reg .b16 h; cvt.u16.u32 h, %1; cvt.rn.f16x2.e4m3x2 %0, h;}"))
#if CUDART_VERSION >= 12000
FAMILY(dpxOfTwo, __vimax_s32_relu(A, B), __vimax_s16x2_relu(A, B),
       __vimin_s32_relu(A, B), __vimin_s16x2_relu(A, B))
FAMILY(dpxOfThree, __vimax3_s32(A, B, C), __vimax3_s32_relu(A, B, C),
       __vimax3_u32(A, B, C), __vimax3_s16x2(A, B, C),
       __vimax3_s16x2_relu(A, B, C), __vimax3_u16x2(A, B, C),
       __vimin3_s32(A, B, C), __vimin3_s32_relu(A, B, C), __vimin3_u32(A, B, C),
       __vimin3_s16x2(A, B, C), __vimin3_s16x2_relu(A, B, C),
       __vimin3_u16x2(A, B, C))
FAMILY(dpxOfSums, __viaddmax_s32(A, B, C), __viaddmax_s32_relu(A, B, C),
       __viaddmax_u32(A, B, C), __viaddmax_s16x2(A, B, C),
       __viaddmax_s16x2_relu(A, B, C), __viaddmax_u16x2(A, B, C),
       __viaddmin_s32(A, B, C), __viaddmin_s32_relu(A, B, C),
       __viaddmin_u32(A, B, C), __viaddmin_s16x2(A, B, C),
       __viaddmin_s16x2_relu(A, B, C), __viaddmin_u16x2(A, B, C))
FAMILY(dpxChoices, CHOICE(__vibmax_s32, Chose), CHOICE(__vibmax_u32, Chose),
       CHOICE(__vibmax_s16x2, Chose, Chose + 1),
       CHOICE(__vibmax_u16x2, Chose, Chose + 1), CHOICE(__vibmin_s32, Chose),
       CHOICE(__vibmin_u32, Chose), CHOICE(__vibmin_s16x2, Chose, Chose + 1),
       CHOICE(__vibmin_u16x2, Chose, Chose + 1))
#endif

/// Most bytes are those that make up the ends of a range, so that parts of any
/// width often overflow, or are equal.
static uint32_t makeWord(Random &Draw) {
  constexpr uint8_t Ends[] = {0, 0, 1, 0x7f, 0x80, 0xff, 0xff};
  uint32_t Word = 0;
  for (int Byte = 0; Byte < 4; ++Byte)
    Word = Word << 8 |
           (Draw.oneIn(4) ? Draw.word() >> 24 : Ends[Draw.between(0, 6)]);
  return Word;
}

int main() {
  auto *In = shared<uint3>(NumCases);
  auto *Out = shared<uint32_t>(NumCases);
  Random Draw;
  for (size_t I = 0; I < NumCases; ++I)
    In[I] = {makeWord(Draw), makeWord(Draw), makeWord(Draw)};
  auto Run = [&](const char *Name, void (*Kernel)(const uint3 *, uint32_t *),
                 uint32_t Recorded) {
    Kernel<<<1, NumCases>>>(In, Out);
    finish();
    expectDigest(Name, Out, NumCases, Recorded);
  };
  Run("sums", sums, 0x8506f0ae);
  Run("signs", signs, 0x9bf3450f);
  Run("averages", averages, 0xa7a8d53e);
  Run("distances", distances, 0xa3a67f86);
  Run("extremes", extremes, 0x287c6b56);
  Run("masks", masks, 0x1a90417d);
  Run("flags", flags, 0x7ab478cc);
  Run("dotProducts", dotProducts, 0x6238029d);
  Run("scalarVideo", scalarVideo, 0x52d7c5b1);
  Run("videoEdges", videoEdges, 0x12ad0d83);
  Run("videoProducts", videoProducts, 0xea2c0bbb);
  Run("packedVideo", packedVideo, 0xdd0d0563);
  Run("tensorFloats", tensorFloats, 0x8a98c337);
  Run("minifloats", minifloats, 0xf7c66578);
#if CUDART_VERSION >= 12000
  Run("dpxOfTwo", dpxOfTwo, 0x2182a432);
  Run("dpxOfThree", dpxOfThree, 0xc3a086ca);
  Run("dpxOfSums", dpxOfSums, 0x79bde33c);
  Run("dpxChoices", dpxChoices, 0xd327e691);
#endif
  EXPECT(!AnyDigestDiffers);
}
