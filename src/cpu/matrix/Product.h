#ifndef WARPHEAT_CPU_MATRIX_PRODUCT_H
#define WARPHEAT_CPU_MATRIX_PRODUCT_H

#include "cpu/matrix/Instruction.h"

namespace warpheat::cpu::matrix {

/// The modifiers of a product.
struct Arithmetic {
  /// Only a product of doubles has a rounding modifier.
  llvm::RoundingMode Rounding = llvm::RoundingMode::NearestTiesToEven;
  bool Saturates = false;
  /// Single bits are combined with xor, in place of their product.
  bool CountsDifferences = false;
  /// An H200 builds wmma from mma instructions, which affects the rounding.
  bool IsWmma = false;
};

/// Implements mma and wmma.mma.
class Product final : public Instruction {
public:
  Product(Shape Size, Fragment A, Fragment B, Fragment C, Fragment D,
          Arithmetic Rules);
  void run(const Lanes &Warp) const override;

private:
  template <typename Factor, typename Decoder, typename Dot>
  void multiply(const Lanes &Warp, Decoder Decode, Dot Accumulate) const;

  void multiplyIntegers(const Lanes &Warp) const;
  void multiplyDoubles(const Lanes &Warp) const;
  void multiplyReals(const Lanes &Warp) const;

  Shape Size;
  Fragment A, B, C, D;
  Arithmetic Rules;
};

} // namespace warpheat::cpu::matrix

#endif
