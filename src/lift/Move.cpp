// Moves, selections and comparisons.

#include "lift/Translator.h"

using namespace llvm;

namespace warpheat::lift {

static CmpInst::Predicate takeRelation(Translator &T, PtxType Ty) {
  using enum CmpInst::Predicate;
  struct Relation {
    StringRef Name;
    CmpInst::Predicate Float, Unsigned;
  };
  static constexpr CmpInst::Predicate None = BAD_ICMP_PREDICATE;
  static const Relation Relations[] = {
      {"eq", FCMP_OEQ, ICMP_EQ},  {"ne", FCMP_ONE, ICMP_NE},
      {"lt", FCMP_OLT, ICMP_ULT}, {"le", FCMP_OLE, ICMP_ULE},
      {"gt", FCMP_OGT, ICMP_UGT}, {"ge", FCMP_OGE, ICMP_UGE},
      {"lo", None, ICMP_ULT},     {"ls", None, ICMP_ULE},
      {"hi", None, ICMP_UGT},     {"hs", None, ICMP_UGE},
      {"equ", FCMP_UEQ, None},    {"neu", FCMP_UNE, None},
      {"ltu", FCMP_ULT, None},    {"leu", FCMP_ULE, None},
      {"gtu", FCMP_UGT, None},    {"geu", FCMP_UGE, None},
      {"num", FCMP_ORD, None},    {"nan", FCMP_UNO, None}};
  for (const auto &[Name, Float, Unsigned] : Relations)
    if (const CmpInst::Predicate Predicate = Ty.isFloat() ? Float : Unsigned;
        Predicate != None && T.take(Name))
      return Ty.Signed ? ICmpInst::getSignedPredicate(Predicate) : Predicate;
  T.reject();
  return Ty.isFloat() ? FCMP_FALSE : ICMP_EQ;
}

static Value *compare(Translator &T) {
  const PtxType Ty = T.takeType();
  Value *Left = T.read(1, Ty.Bits);
  Value *Right = T.read(2, Ty.Bits);
  if (Ty.isFloat() && T.take("ftz")) {
    Left = T.flushDenormal(Left);
    Right = T.flushDenormal(Right);
  }
  return T.B.CreateCmp(takeRelation(T, Ty), Left, Right);
}

static void translateSetPredicate(Translator &T) {
  IRBuilderBase &B = T.B;
  Value *Holds = compare(T);
  if (Holds->getType()->isVectorTy())
    return T.writePair(B.CreateExtractElement(Holds, uint64_t{0}),
                       B.CreateExtractElement(Holds, 1));
  const StringRef Join = T.takeOneOf({"and", "or", "xor"});
  auto Joined = [&](Value *Result) {
    if (Join.empty())
      return Result;
    Value *Other = T.read(3, B.getInt1Ty());
    if (Join == "xor")
      return B.CreateXor(Result, Other);
    return Join == "or" ? B.CreateOr(Result, Other)
                        : B.CreateAnd(Result, Other);
  };
  Value *First = Joined(Holds);
  T.writePair(First, T.operand(0).contains('|') ? Joined(B.CreateNot(Holds))
                                                : nullptr);
}

/// The result for true is 1.0 in a float, and all ones in an integer. A pair of
/// comparisons sets each half of the integer separately.
static void translateSet(Translator &T) {
  const PtxType To = T.takeType();
  Value *Holds = compare(T);
  const bool Pair = Holds->getType()->isVectorTy();
  if (!To.isFloat() && To.width() >= 16)
    T.write(T.B.CreateSExt(Holds, Holds->getType()->getWithNewBitWidth(
                                      To.width() / (Pair ? 2 : 1))));
  else if (To.isFloat() && Pair == To.Bits->isVectorTy())
    T.write(T.B.CreateSelect(Holds, ConstantFP::get(To.Bits, 1),
                             ConstantFP::get(To.Bits, 0)));
  else
    T.reject();
}

bool translateMove(Translator &T) {
  if (T.opcode() == "mov") {
    T.write(T.read(1, T.takeType().Bits));
  } else if (T.opcode() == "selp") {
    Type *Ty = T.takeType().Bits;
    Value *Condition = T.read(3, T.B.getInt1Ty());
    Value *IfTrue = T.read(1, Ty);
    T.write(T.B.CreateSelect(Condition, IfTrue, T.read(2, Ty)));
  } else if (T.opcode() == "setp") {
    translateSetPredicate(T);
  } else if (T.opcode() == "set") {
    translateSet(T);
  } else {
    return false;
  }
  return true;
}

} // namespace warpheat::lift
