// The types of a matrix's elements.

#ifndef WARPHEAT_CPU_MATRIX_ELEMENTS_H
#define WARPHEAT_CPU_MATRIX_ELEMENTS_H

#include "llvm/ADT/FloatingPointMode.h"
#include "llvm/ADT/StringRef.h"

#include <bit>

namespace warpheat::cpu::matrix {

struct ElementType {
  /// The type's name in PTX.
  llvm::StringLiteral Name;
  unsigned Width;
  /// Both are zero for integers. A tf32 has unused bits below its fraction.
  unsigned ExponentBits = 0, FractionBits = 0;

  /// Returns null if there is no such type.
  static const ElementType *find(llvm::StringRef Name);

  bool isFloat() const { return ExponentBits != 0; }
  /// Returns the exponent of the smallest normal number and of all subnormals.
  int minExponent() const { return 2 - (1 << (ExponentBits - 1)); }

  int32_t toInteger(uint32_t Bits) const;
  /// Decodes a floating-point type of up to 32 bits.
  double toReal(uint32_t Bits) const;
  /// Rounds to this type, which must be f16 or f32. A number that is too large
  /// becomes infinite in every rounding mode.
  double round(double Value, llvm::RoundingMode Mode) const;
  /// Encodes an f16 or f32, rounding to nearest.
  uint32_t fromReal(double Value) const;
};

inline double powerOfTwo(int Exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(Exponent + 1023) << 52);
}

/// Returns the exponent, which is -1023 for zero and 1024 for infinity or NaN.
inline int exponentOf(double Value) {
  return static_cast<int>(std::bit_cast<uint64_t>(Value) >> 52 & 0x7ff) - 1023;
}

} // namespace warpheat::cpu::matrix

#endif
