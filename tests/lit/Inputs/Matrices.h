// Operands for tests of the tensor cores. Each block of a launch gets matrices
// of its own, whose elements are of one of the kinds that rounding treats
// differently.

#ifndef WARPHEAT_TESTS_MATRICES_H
#define WARPHEAT_TESTS_MATRICES_H

#include "Digests.h"

#include <algorithm>
#include <cstring>

/// The format of an element. Integers of any width have no exponent bits.
struct Format {
  int ExponentBits, FractionBits;
};
constexpr Format E4M3{4, 3}, E5M2{5, 2}, F16{5, 10}, BF16{8, 7}, F32{8, 23},
    F64{11, 52}, Integers{0, 31};

enum class Kind : uint8_t {
  Alike,
  Spread,
  Sparse,
  Vanishing,
  Tiny,
  Huge,
  Special,
  Count
};

constexpr int NumBlocks = 2 * static_cast<int>(Kind::Count);
/// Room for 32 rows of 48 floats.
constexpr int MatrixWords = 32 * 48;

struct alignas(32) Operands {
  uint32_t A[MatrixWords], B[MatrixWords], C[MatrixWords], D[MatrixWords];
};

inline uint64_t makeFloat(Random &Draw, Format Of, Kind Wanted, bool IsAddend) {
  const int Top = (1 << Of.ExponentBits) - 1;
  const int Bias = Top / 2;
  const uint64_t Sign = Draw.word() & 1;
  uint64_t Fraction = Draw.word();
  Fraction = (Fraction << 32 | Draw.word()) >> (64 - Of.FractionBits);
  int Exponent = Wanted == Kind::Spread || Wanted == Kind::Sparse
                     ? Bias + Draw.between(-12, 5)
                     : Bias + Draw.between(-2, 2);
  // Products of these are near the ends of the range.
  if (Wanted == Kind::Tiny)
    Exponent = IsAddend ? Draw.between(-2, 1) : Bias / 2 - Draw.between(0, 12);
  if (Wanted == Kind::Vanishing)
    Exponent = Bias / 2 - Draw.between(5, 12);
  if (Wanted == Kind::Huge)
    Exponent = IsAddend ? Top : Bias + (Bias / 2) - Draw.between(0, 2);
  Exponent = std::clamp(Exponent, 0, Top - 1);
  if ((Wanted == Kind::Sparse && !Draw.oneIn(3)) || Draw.oneIn(16) ||
      (Wanted == Kind::Vanishing && IsAddend))
    Exponent = 0, Fraction = 0;
  // Infinities and NaNs.
  if (Wanted == Kind::Special && Draw.oneIn(24))
    Exponent = Top, Fraction = Draw.oneIn(4) ? Fraction : 0;
  return (Sign << Of.ExponentBits | Exponent) << Of.FractionBits | Fraction;
}

inline void fill(uint32_t *Matrix, Random &Draw, Format Of, Kind Wanted,
                 bool IsAddend) {
  const size_t Bytes = (1 + Of.ExponentBits + Of.FractionBits) / 8;
  for (size_t At = 0; At < MatrixWords * sizeof(uint32_t); At += Bytes) {
    uint64_t Bits = Draw.word();
    if (Of.ExponentBits != 0)
      Bits = makeFloat(Draw, Of, Wanted, IsAddend);
    else if (IsAddend && Wanted >= Kind::Tiny)
      Bits = 0x80000000U + (static_cast<int32_t>(Bits) >> Draw.between(14, 28));
    std::memcpy(reinterpret_cast<char *>(Matrix) + At, &Bits, Bytes);
  }
}

/// Runs \p Kernel with one warp in each block, and checks a digest of every D.
inline void multiply(const char *Name, void (*Kernel)(Operands *), Format A,
                     Format B, Format C, uint32_t Recorded) {
  auto *All = shared<Operands>(NumBlocks);
  Random Draw;
  for (int I = 0; I < NumBlocks; ++I) {
    const auto Wanted = static_cast<Kind>(I / 2);
    fill(All[I].A, Draw, A, Wanted, false);
    fill(All[I].B, Draw, B, Wanted, false);
    fill(All[I].C, Draw, C, Wanted, true);
  }
  Kernel<<<NumBlocks, 32>>>(All);
  finish();
  uint32_t Digests[NumBlocks] = {};
  for (int I = 0; I < NumBlocks; ++I)
    for (const uint32_t Word : All[I].D)
      Digests[I] = mix(Digests[I], Word);
  expectDigest(Name, Digests, NumBlocks, Recorded);
  EXPECT(cudaFree(All) == cudaSuccess);
}

#endif
