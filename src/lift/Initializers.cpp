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

class InitializerBuilder {
public:
  InitializerBuilder(const ptx::Declaration &Variable, Symbols &ModuleSymbols,
                     Module &M)
      : Variable(Variable), ModuleSymbols(ModuleSymbols),
        Context(M.getContext()), ElementBytes(ptx::bytesOfType(Variable.Type)) {
  }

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
  Symbols &ModuleSymbols;
  LLVMContext &Context;
  const uint64_t ElementBytes;
  SmallVector<Constant *> Parts;
  /// The bytes that follow the last of Parts.
  SmallVector<uint8_t> Bytes;
  uint64_t Size = 0;
};

} // namespace

void InitializerBuilder::flushBytes() {
  if (!Bytes.empty())
    Parts.push_back(ConstantDataArray::get(Context, Bytes));
  Bytes.clear();
}

void InitializerBuilder::addNumber(const APInt &Bits) {
  const APInt Sized = Bits.sextOrTrunc(ElementBytes * 8);
  for (uint64_t I = 0; I < ElementBytes; ++I)
    Bytes.push_back(Sized.extractBitsAsZExtValue(8, I * 8));
  Size += ElementBytes;
}

Error InitializerBuilder::addAddress(StringRef Text) {
  StringRef Rest = Text;
  const bool IsGeneric = Rest.consume_front("generic(");
  auto [Name, Offset] = ptx::splitOffset(Rest);
  Offset.consume_front(IsGeneric ? ")" : "");
  const ptx::Symbol *Referenced = ModuleSymbols.Ptx.find(Name);
  const std::optional<uint64_t> OffsetBytes =
      Offset.empty() ? 0 : ptx::integerIn(Offset);
  if (!Referenced || !OffsetBytes)
    return unknown(Text);
  Expected<GlobalValue *> Base = ModuleSymbols.get(*Referenced);
  if (!Base)
    return Base.takeError();
  Constant *Address = ConstantExpr::getGetElementPtr(
      Type::getInt8Ty(Context), *Base,
      ConstantInt::get(Type::getInt64Ty(Context), *OffsetBytes));
  flushBytes();
  Parts.push_back(IsGeneric ? ConstantExpr::getPointerBitCastOrAddrSpaceCast(
                                  Address, PointerType::getUnqual(Context))
                            : Address);
  Size += sizeof(uint64_t);
  return Error::success();
}

Error InitializerBuilder::add(StringRef Element) {
  const bool IsFloat = Variable.Type == ".f32" || Variable.Type == ".f64";
  std::optional<APFloat> Real = ptx::floatIn(Element);
  const std::optional<uint64_t> Integer = ptx::integerIn(Element);
  if (Integer && IsFloat)
    Real.emplace(static_cast<double>(static_cast<int64_t>(*Integer)));
  const fltSemantics &Semantics =
      ElementBytes == 4 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
  if (bool Inexact = false;
      Real && IsFloat && &Real->getSemantics() != &Semantics)
    Real->convert(Semantics, RoundingMode::NearestTiesToEven, &Inexact);
  if (Real || Integer) {
    addNumber(Real ? Real->bitcastToAPInt() : APInt(64, *Integer));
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

Constant *InitializerBuilder::finish() {
  flushBytes();
  if (Size < Variable.Bytes)
    Parts.push_back(ConstantAggregateZero::get(
        ArrayType::get(Type::getInt8Ty(Context), Variable.Bytes - Size)));
  return ConstantStruct::getAnon(Context, Parts, /*Packed=*/true);
}

Expected<Constant *> liftInitializer(const ptx::Declaration &Variable,
                                     Symbols &ModuleSymbols, Module &M) {
  StringRef List = Variable.Initializer;
  if (List.consume_front("{"))
    List.consume_back("}");
  // Inner braces may each leave out trailing zeros, and no compiler writes
  // them.
  if (List.contains('{'))
    return failure("the nested braces in the value of {0}",
                   readableName(Variable.Name));
  InitializerBuilder Builder(Variable, ModuleSymbols, M);
  for (const StringRef Element : ptx::splitOperands(List))
    if (Error Failure = Builder.add(Element))
      return Failure;
  return Builder.finish();
}

} // namespace warpheat::lift
