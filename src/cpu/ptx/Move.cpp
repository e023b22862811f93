// Moves, selections, comparisons and special registers.

#include "cpu/lower/Passes.h"
#include "cpu/ptx/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

static Value *readCoordinate(IRBuilderBase &B, StringRef Name) {
  const auto [Register, Axis] = Name.split('.');
  if (!is_contained({"x", "y", "z"}, Axis))
    return nullptr;
  const size_t Offset = (Axis.front() - 'x') * sizeof(uint32_t);
  Type *Word = B.getInt32Ty();
  if (Register == "tid")
    return threadField(B, Word, offsetof(Thread, Index) + Offset);
  if (Register == "ntid")
    return blockField(B, Word, offsetof(BlockFacts, Size) + Offset);
  if (Register == "ctaid")
    return blockField(B, Word, offsetof(BlockFacts, Index) + Offset);
  if (Register == "nctaid")
    return blockField(B, Word, offsetof(BlockFacts, GridSize) + Offset);
  return nullptr;
}

static Value *readLaneMask(IRBuilderBase &B, StringRef Relation) {
  Value *Own = B.CreateShl(
      B.getInt32(1), threadField(B, B.getInt32Ty(), offsetof(Thread, Lane)));
  Value *Below = B.CreateSub(Own, B.getInt32(1));
  Value *UpTo = B.CreateOr(Below, Own);
  return StringSwitch<Value *>(Relation)
      .Case("eq", Own)
      .Case("lt", Below)
      .Case("le", UpTo)
      .Case("ge", B.CreateNot(Below))
      .Case("gt", B.CreateNot(UpTo))
      .Default(nullptr);
}

Value *readSpecialRegister(IRBuilderBase &B, StringRef Name) {
  Type *Word = B.getInt32Ty();
  if (Name == "WARP_SZ" || Name == "%warpsize")
    return B.getInt32(WarpWidth);
  if (!Name.consume_front("%"))
    return nullptr;
  if (Name == "laneid")
    return threadField(B, Word, offsetof(Thread, Lane));
  if (Name == "warpid")
    return threadField(B, Word, offsetof(Thread, Warp));
  if (Name == "smid")
    return B.CreateURem(blockField(B, Word, offsetof(BlockFacts, Worker)),
                        B.getInt32(NumMultiprocessors));
  if (Name == "nsmid")
    return B.getInt32(NumMultiprocessors);
  if (Name == "dynamic_smem_size")
    return blockField(B, Word, offsetof(BlockFacts, DynamicSharedBytes));
  if (Name == "reserved_smem_offset_1")
    return B.getInt32(ReservedShared.Offset);
  // The upper and lower halves of its address.
  if (Name == "envreg1" || Name == "envreg2")
    return blockField(B, Word,
                      offsetof(BlockFacts, GridBarrier) +
                          (Name == "envreg1" ? 4 : 0));
  if (Name == "clock" || Name == "clock64" || Name == "globaltimer")
    return callHost(B, calls::nanoseconds);
  if (Name.consume_front("lanemask_") || Name.consume_front("lanemask."))
    return readLaneMask(B, Name);
  return readCoordinate(B, Name);
}

static CmpInst::Predicate takeRelation(Translator &T, PtxType Of) {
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
    if (const CmpInst::Predicate Found = Of.isFloat() ? Float : Unsigned;
        Found != None && T.take(Name))
      return Of.Signed ? ICmpInst::getSignedPredicate(Found) : Found;
  T.reject();
  return Of.isFloat() ? FCMP_FALSE : ICMP_EQ;
}

static Value *compare(Translator &T) {
  const PtxType Of = T.takeType();
  Value *Left = T.read(1, Of.Bits);
  Value *Right = T.read(2, Of.Bits);
  if (Of.isFloat() && T.take("ftz")) {
    Left = flushed(T.B, Left);
    Right = flushed(T.B, Right);
  }
  return T.B.CreateCmp(takeRelation(T, Of), Left, Right);
}

static void translateSetPredicate(Translator &T) {
  IRBuilderBase &B = T.B;
  Value *Holds = compare(T);
  if (Holds->getType()->isVectorTy())
    return T.writePair(B.CreateExtractElement(Holds, uint64_t{0}),
                       B.CreateExtractElement(Holds, 1));
  const StringRef Join = T.takeOneOf({"and", "or", "xor"});
  auto Joined = [&](Value *Own) {
    if (Join.empty())
      return Own;
    Value *Other = T.read(3, B.getInt1Ty());
    if (Join == "xor")
      return B.CreateXor(Own, Other);
    return Join == "or" ? B.CreateOr(Own, Other) : B.CreateAnd(Own, Other);
  };
  T.writePair(Joined(Holds), Joined(B.CreateNot(Holds)));
}

/// True is 1.0 in a float, and all ones in an integer or in its half.
static void translateSet(Translator &T) {
  const PtxType To = T.takeType();
  Value *Holds = compare(T);
  const bool Pair = Holds->getType()->isVectorTy();
  if (!To.isFloat())
    T.write(T.B.CreateSExt(Holds, Holds->getType()->getWithNewBitWidth(
                                      To.width() / (Pair ? 2 : 1))));
  else if (Pair == To.Bits->isVectorTy())
    T.write(T.B.CreateSelect(Holds, ConstantFP::get(To.Bits, 1),
                             ConstantFP::get(To.Bits, 0)));
  else
    T.reject();
}

bool translateMove(Translator &T) {
  if (T.opcode() == "mov") {
    T.write(T.read(1, T.takeType().Bits));
  } else if (T.opcode() == "selp") {
    Type *Of = T.takeType().Bits;
    Value *Condition = T.read(3, T.B.getInt1Ty());
    T.write(T.B.CreateSelect(Condition, T.read(1, Of), T.read(2, Of)));
  } else if (T.opcode() == "setp") {
    translateSetPredicate(T);
  } else if (T.opcode() == "set") {
    translateSet(T);
  } else {
    return false;
  }
  return true;
}

} // namespace warpheat::cpu::ptx
