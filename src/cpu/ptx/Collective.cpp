// The instructions that the lanes of a warp, or the threads of a block, run
// together.

#include "cpu/ptx/Matrix.h"
#include "cpu/ptx/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

static Value *activeLanes(Translator &T) {
  return callHost(T.B, calls::converge, self(T.B), where(T.B, T.name()), true);
}

/// Returns the member mask, which is the last operand. The old forms without
/// .sync use the active lanes.
static Value *takeMembers(Translator &T) {
  return T.take("sync") ? T.read32(T.numOperands() - 1) : activeLanes(T);
}

static Value *collective(Translator &T, WarpOp Op, Value *Members,
                         Value *Operand, Value *Source = nullptr) {
  IRBuilderBase &B = T.B;
  return callHost(B, calls::collective, self(B), where(B, T.name()), Op,
                  Members, Operand, Source ? Source : B.getInt32(0));
}

static void translateShuffle(Translator &T) {
  IRBuilderBase &B = T.B;
  T.take("b32");
  Value *Lane = readSpecialRegister(B, "%laneid");
  Value *LaneOperand = B.CreateAnd(T.read32(2), WarpWidth - 1);
  Value *Segment = B.CreateAnd(B.CreateLShr(T.read32(3), 8), WarpWidth - 1);
  Value *Within = B.CreateXor(Segment, WarpWidth - 1);
  Value *First = B.CreateAnd(Lane, Segment);
  Value *Bound = B.CreateOr(First, B.CreateAnd(T.read32(3), Within));

  const StringRef Mode = T.takeOneOf({"up", "down", "bfly", "idx"});
  Value *Source =
      StringSwitch<Value *>(Mode)
          .Case("up", B.CreateSub(Lane, LaneOperand))
          .Case("down", B.CreateAdd(Lane, LaneOperand))
          .Case("bfly", B.CreateXor(Lane, LaneOperand))
          .Default(B.CreateOr(First, B.CreateAnd(LaneOperand, Within)));
  Value *InRange = Mode == "up" ? B.CreateICmpSGE(Source, Bound)
                                : B.CreateICmpSLE(Source, Bound);
  T.writePair(collective(T, WarpOp::Shuffle, takeMembers(T), T.read32(1),
                         B.CreateSelect(InRange, Source, Lane)),
              InRange);
}

static void translateVote(Translator &T) {
  IRBuilderBase &B = T.B;
  T.takeType();
  Value *Ballot =
      collective(T, WarpOp::Ballot, takeMembers(T), T.read(1, B.getInt1Ty()));
  Value *All = B.CreateICmpEQ(Ballot, participatingLanes(B));
  T.write(StringSwitch<Value *>(T.takeOneOf({"all", "any", "uni", "ballot"}))
              .Case("all", All)
              .Case("any", B.CreateIsNotNull(Ballot))
              .Case("uni", B.CreateOr(All, B.CreateIsNull(Ballot)))
              .Default(Ballot));
}

static void translateMatch(Translator &T) {
  IRBuilderBase &B = T.B;
  Value *Operand = T.read(1, B.getIntNTy(T.takeType().width()));
  Value *Equal = collective(T, WarpOp::Match, takeMembers(T), Operand);
  if (T.takeOneOf({"any", "all"}) == "any")
    return T.write(Equal);
  Value *All = B.CreateICmpEQ(Equal, participatingLanes(B));
  T.writePair(B.CreateSelect(All, Equal, B.getInt64(0)), All);
}

static void translateReduction(Translator &T) {
  const PtxType Ty = T.takeType();
  if (Ty.isFloat())
    return T.reject();
  const WarpOp Op = StringSwitch<WarpOp>(
                        T.takeOneOf({"add", "min", "max", "and", "or", "xor"}))
                        .Case("add", WarpOp::Add)
                        .Case("min", WarpOp::Min)
                        .Case("max", WarpOp::Max)
                        .Case("and", WarpOp::And)
                        .Case("or", WarpOp::Or)
                        .Default(WarpOp::Xor);
  T.write(
      collective(T, Op, takeMembers(T),
                 T.B.CreateIntCast(T.read32(1), T.B.getInt64Ty(), Ty.Signed)));
}

static void translateElection(Translator &T) {
  Value *Lane = readSpecialRegister(T.B, "%laneid");
  Value *Leader = T.B.CreateTrunc(
      collective(T, WarpOp::Min, takeMembers(T), Lane), Lane->getType());
  T.writePair(Leader, T.B.CreateICmpEQ(Leader, Lane));
}

static void translateBarrier(Translator &T) {
  IRBuilderBase &B = T.B;
  if (T.take("warp")) {
    collective(T, WarpOp::Sync, takeMembers(T), B.getInt64(0));
    return;
  }
  T.ignore({"cta", "aligned", "u32", "pred"});
  const StringRef Kind = T.takeOneOf({"sync", "arrive", "red"});
  if (Kind.empty())
    return T.reject();

  // [result,] number [, threads] [, vote]
  const bool Reduces = Kind == "red";
  const unsigned Number = Reduces ? 1 : 0;
  const StringRef Op = T.takeOneOf({"popc", "and", "or"});
  Value *Vote =
      Reduces ? T.read(T.numOperands() - 1, B.getInt1Ty()) : B.getFalse();
  Value *Votes = callHost(
      B, calls::barrier, self(B), where(B, "a barrier"), T.read32(Number),
      T.numOperands() > (Reduces ? 3 : 1) ? T.read32(Number + 1)
                                          : B.getInt32(0),
      Op == "and" ? B.CreateNot(Vote) : Vote, Kind == "arrive");
  if (Op == "popc")
    T.write(Votes);
  else if (Reduces)
    T.write(Op == "and" ? B.CreateIsNull(Votes) : B.CreateIsNotNull(Votes));
}

static void translateActiveMask(Translator &T) {
  T.take("b32");
  T.write(activeLanes(T));
}

static void translateEnd(Translator &T) {
  callHost(T.B, T.opcode() == "exit" ? calls::exitThread : calls::trap,
           self(T.B));
}

bool translateCollective(Translator &T) {
  auto *Translate =
      StringSwitch<void (*)(Translator &)>(T.opcode())
          .Case("shfl", translateShuffle)
          .Case("vote", translateVote)
          .Case("match", translateMatch)
          .Case("redux", translateReduction)
          .Case("elect", translateElection)
          .Cases({"bar", "barrier"}, translateBarrier)
          .Cases({"wmma", "mma", "ldmatrix", "stmatrix", "movmatrix"},
                 translateMatrix)
          .Case("activemask", translateActiveMask)
          .Cases({"exit", "trap"}, translateEnd)
          .Default(nullptr);
  if (Translate)
    Translate(T);
  return Translate;
}

} // namespace warpheat::cpu::ptx
