// How an H200 computes one element of a product of floating-point matrices.

#ifndef WARPHEAT_CPU_MATRIX_DOTPRODUCTS_H
#define WARPHEAT_CPU_MATRIX_DOTPRODUCTS_H

#include "cpu/matrix/Elements.h"

namespace warpheat::cpu::matrix {

struct Real {
  double Value;
  /// The stored exponent, which is the same for all subnormal numbers.
  int Exponent;

  static Real of(double Value, const ElementType &Type) {
    // A zero, or a product with one, must never have the largest exponent.
    return {Value, Value == 0
                       ? -4096
                       : std::max(exponentOf(Value), Type.minExponent())};
  }
};

/// Returns the sum of \p Addend and \p Length products. Its caller rounds it to
/// nearest, if it is not yet of D's type.
using DotProduct = double(const Real *Row, const Real *Column, unsigned Length,
                          Real Addend, const ElementType &SumType);

/// Models a single tensor-core operation.
DotProduct dotInOneStep;
/// Models wmma on tf32.
DotProduct dotInTwoSteps;
/// Models products of e4m3 and e5m2.
DotProduct dotOfBytes;
/// Models mma.m8n8k4 on halves.
DotProduct dotInQuadPair;

/// Computes a dot product as a chain of fused multiply-adds.
double dotOfDoubles(const double *Row, const double *Column, unsigned Length,
                    double Addend, llvm::RoundingMode Mode);

} // namespace warpheat::cpu::matrix

#endif
