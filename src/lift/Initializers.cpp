// An element is a number, or an address such as `table`, `generic(table)+8` or
// `function`. In a packed structure an address is spelled a byte at a time:
//
//   {7, 0xFF(generic(x)), 0xFF00(generic(x)), ...,
//   0xFF00000000000000(generic(x))}

#include "lift/Initializers.h"

#include "ptx/Numbers.h"
#include "ptx/Operation.h"
#include "support/Messages.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace warpheat::lift {
namespace {

class Contents {
public:
  Contents(const ptx::Declaration &Variable, Symbols &Others, Module &M)
      : Variable(Variable), Others(Others), Context(M.getContext()),
        ElementBytes(ptx::bytesOfType(Variable.Type)) {}

  Error add(StringRef Element);
  Constant *finish();

private:
  void addNumber(const APInt &Bits);
  Error addAddress(StringRef Text);
  void flushBytes();
  Error unknown(StringRef Element) const {
    return failure("'{0}' in the value of {1}", Element,
                   readableName(Variable.Name));
  }

  const ptx::Declaration &Variable;
  Symbols &Others;
  LLVMContext &Context;
  const uint64_t ElementBytes;
  SmallVector<Constant *> Parts;
  /// Those that follow the last of the parts.
  SmallVector<uint8_t> Bytes;
  uint64_t Size = 0;
};

} // namespace

void Contents::flushBytes() {
  if (!Bytes.empty())
    Parts.push_back(ConstantDataArray::get(Context, Bytes));
  Bytes.clear();
}

void Contents::addNumber(const APInt &Bits) {
  const APInt Sized = Bits.sextOrTrunc(ElementBytes * 8);
  for (uint64_t I = 0; I < ElementBytes; ++I)
    Bytes.push_back(Sized.extractBitsAsZExtValue(8, I * 8));
  Size += ElementBytes;
}

Error Contents::addAddress(StringRef Text) {
  StringRef Rest = Text;
  const bool IsGeneric = Rest.consume_front("generic(");
  auto [Name, Offset] = ptx::splitOffset(Rest);
  Offset.consume_front(IsGeneric ? ")" : "");
  const ptx::Symbol *Named = Others.Ptx.find(Name);
  const std::optional<uint64_t> Added =
      Offset.empty() ? 0 : ptx::integerIn(Offset);
  if (!Named || !Added)
    return unknown(Text);
  Expected<GlobalValue *> Base = Others.get(*Named);
  if (!Base)
    return Base.takeError();
  Constant *Address = ConstantExpr::getGetElementPtr(
      Type::getInt8Ty(Context), *Base,
      ConstantInt::get(Type::getInt64Ty(Context), *Added));
  flushBytes();
  Parts.push_back(IsGeneric ? ConstantExpr::getPointerBitCastOrAddrSpaceCast(
                                  Address, PointerType::getUnqual(Context))
                            : Address);
  Size += sizeof(uint64_t);
  return Error::success();
}

Error Contents::add(StringRef Element) {
  const bool IsFloat = Variable.Type == ".f32" || Variable.Type == ".f64";
  std::optional<APFloat> Real = ptx::floatIn(Element);
  const std::optional<uint64_t> Whole = ptx::integerIn(Element);
  if (Whole && IsFloat)
    Real.emplace(static_cast<double>(static_cast<int64_t>(*Whole)));
  const fltSemantics &Wanted =
      ElementBytes == 4 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
  if (bool Inexact = false; Real && IsFloat && &Real->getSemantics() != &Wanted)
    Real->convert(Wanted, RoundingMode::NearestTiesToEven, &Inexact);
  if (Real || Whole) {
    addNumber(Real ? Real->bitcastToAPInt() : APInt(64, *Whole));
    return Error::success();
  }
  if (ElementBytes == sizeof(uint64_t))
    return addAddress(Element);
  const auto [Mask, Masked] = Element.split('(');
  const std::optional<uint64_t> Bits = ptx::integerIn(Mask);
  if (ElementBytes != 1 || !Bits || !Masked.ends_with(")"))
    return unknown(Element);
  // The first byte stands for all eight.
  return *Bits == 0xff ? addAddress(Masked.drop_back()) : Error::success();
}

Constant *Contents::finish() {
  flushBytes();
  if (Size < Variable.Bytes)
    Parts.push_back(ConstantAggregateZero::get(
        ArrayType::get(Type::getInt8Ty(Context), Variable.Bytes - Size)));
  return ConstantStruct::getAnon(Context, Parts, /*Packed=*/true);
}

Expected<Constant *> liftInitializer(const ptx::Declaration &Variable,
                                     Symbols &Others, Module &M) {
  StringRef List = Variable.Initializer;
  if (List.consume_front("{"))
    List.consume_back("}");
  // Inner braces may each leave out trailing zeros, and no compiler writes
  // them.
  if (List.contains('{'))
    return failure("the nested braces in the value of {0}",
                   readableName(Variable.Name));
  Contents Built(Variable, Others, M);
  for (const StringRef Element : ptx::splitOperands(List))
    if (Error Failure = Built.add(Element))
      return Failure;
  return Built.finish();
}

} // namespace warpheat::lift
