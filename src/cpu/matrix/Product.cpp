#include "cpu/matrix/Product.h"

#include "cpu/matrix/DotProducts.h"
#include "cpu/matrix/PackedArray.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace warpheat::cpu::matrix {

/// Collects a matrix, line by line, from the words that start at \p First in
/// each lane.
template <typename Element, typename Decoder>
static SmallVector<Element, 256> gather(const Lanes &Warp, const Fragment &Frag,
                                        unsigned First, Decoder Decode) {
  SmallVector<Element, 256> Matrix;
  Matrix.resize_for_overwrite(size_t{Frag.NumLines} * Frag.LineLength);
  withWidth(Frag.Type->Width, [&]<typename Array>(Array) {
    for (const auto [Number, Member] : enumerate(Warp))
      // If a lane holds copies of an element, only the first is read.
      for (const auto [Index, At] :
           enumerate(Frag.ofLane(Number).take_front(Matrix.size() / NumLanes)))
        Matrix[(At.Line * Frag.LineLength) + At.Index] =
            Decode(Frag, Array::get(Member->Words + First, Index));
  });
  return Matrix;
}

Product::Product(Shape Size, Fragment A, Fragment B, Fragment C, Fragment D,
                 Arithmetic Rules)
    : Size(Size), A(std::move(A)), B(std::move(B)), C(std::move(C)),
      D(std::move(D)), Rules(Rules) {
  NumSources = this->A.numWords() + this->B.numWords() + this->C.numWords();
  NumResults = this->D.numWords();
}

template <typename Factor, typename Decoder, typename Dot>
void Product::multiply(const Lanes &Warp, Decoder Decode,
                       Dot Accumulate) const {
  const auto Rows = gather<Factor>(Warp, A, 0, Decode);
  const auto Columns = gather<Factor>(Warp, B, A.numWords(), Decode);
  const auto Addends =
      gather<Factor>(Warp, C, A.numWords() + B.numWords(), Decode);
  withWidth(D.Type->Width, [&]<typename Array>(Array) {
    for (const auto [Number, Member] : enumerate(Warp))
      for (const auto [Index, At] : enumerate(D.ofLane(Number))) {
        // A warp may make several products, whose lines follow one another.
        const size_t Column = (At.Line / Size.M * Size.N) + At.Index;
        Array::set(Member->Words, Index,
                   Accumulate(&Rows[size_t{At.Line} * Size.K],
                              &Columns[Column * Size.K],
                              Addends[(At.Line * Size.N) + At.Index]));
      }
  });
}

void Product::multiplyIntegers(const Lanes &Warp) const {
  multiply<int32_t>(
      Warp,
      [](const Fragment &Frag, uint32_t Bits) {
        return Frag.Type->toInteger(Bits);
      },
      [&](const int32_t *Row, const int32_t *Column, int64_t Addend) {
        int32_t Dot = 0;
        for (unsigned I = 0; I < Size.K; ++I)
          Dot +=
              Rules.CountsDifferences ? Row[I] ^ Column[I] : Row[I] * Column[I];
        return Rules.Saturates
                   ? std::clamp<int64_t>(Addend + Dot, INT32_MIN, INT32_MAX)
                   : Addend + Dot;
      });
}

void Product::multiplyDoubles(const Lanes &Warp) const {
  multiply<double>(
      Warp,
      [](const Fragment &, uint64_t Bits) {
        return std::bit_cast<double>(Bits);
      },
      [&](const double *Row, const double *Column, double Addend) {
        return std::bit_cast<uint64_t>(
            dotOfDoubles(Row, Column, Size.K, Addend, Rules.Rounding));
      });
}

void Product::multiplyReals(const Lanes &Warp) const {
  const ElementType &Half = *ElementType::find("f16");
  // If C and D differ in type, the sum is made in the wider.
  const ElementType &SumType = *(C.Type->Width > D.Type->Width ? C : D).Type;
  DotProduct *Dot = dotInOneStep;
  if (A.Type->Width == 8)
    Dot = dotOfBytes;
  else if (A.Type == &Half && Size.K == 4)
    Dot = dotInQuadPair;
  else if (A.Type->Name == "tf32" && Rules.IsWmma)
    Dot = dotInTwoSteps;
  multiply<Real>(
      Warp,
      [&](const Fragment &Frag, uint32_t Bits) {
        // Factors of 8 bits are first converted to halves.
        const ElementType &Factor = Frag.Type->Width == 8 ? Half : *Frag.Type;
        return Real::of(Frag.Type->toReal(Bits),
                        &Frag == &C ? SumType : Factor);
      },
      [&](const Real *Row, const Real *Column, Real Addend) {
        return D.Type->fromReal(Dot(Row, Column, Size.K, Addend, SumType));
      });
}

void Product::run(const Lanes &Warp) const {
  if (!D.Type->isFloat())
    multiplyIntegers(Warp);
  else if (D.Type->Width == 64)
    multiplyDoubles(Warp);
  else
    multiplyReals(Warp);
}

} // namespace warpheat::cpu::matrix
