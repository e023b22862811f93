// A GPU gives some number for x / 0 and for INT_MIN / -1, and goes on. In LLVM
// both are undefined, and let it delete the code around them. So the lifter
// leaves each division as inline PTX. Once a variant has made the divisor a
// constant other than those two, the meanings agree, and LLVM can simplify it.

#include "passes/target/PtxDivisions.h"

#include "passes/target/GpuTarget.h"
#include "ptx/Numbers.h"
#include "ptx/Operation.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// Returns null unless \p Text is a number, or an input of the result's type.
static Value *operandOf(const CallInst &Call, StringRef Text) {
  auto *Of = cast<IntegerType>(Call.getType());
  const bool IsInput = Text.consume_front("$");
  const std::optional<uint64_t> Number = ptx::integerIn(Text);
  if (!Number)
    return nullptr;
  if (!IsInput)
    return ConstantInt::get(Of, APInt(64, *Number).trunc(Of->getBitWidth()));
  Value *Input = *Number >= 1 && *Number <= Call.arg_size()
                     ? Call.getArgOperand(*Number - 1)
                     : nullptr;
  return Input && Input->getType() == Of ? Input : nullptr;
}

/// Returns an empty string unless \p Next is a division in inline PTX.
static StringRef divisionIn(const Value &Next) {
  const auto *Call = dyn_cast<CallInst>(&Next);
  if (!Call || !Call->isInlineAsm())
    return "";
  const StringRef Text =
      cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  return startsWithAny(Text, {"div.", "rem."}) ? Text : "";
}

static std::optional<IntegerDivision> ptxDivision(const Value &Next) {
  const StringRef Text = divisionIn(Next);
  if (Text.empty())
    return std::nullopt;
  const auto &Call = cast<CallInst>(Next);
  const ptx::Fragment Code(Text);
  if (Code.statements().size() != 1)
    return std::nullopt;
  const auto [Opcode, Modifiers, Operands] =
      ptx::Operation::of(Code.statements().front());
  if (Modifiers.size() != 1 || Operands.size() != 3 ||
      Modifiers[0].find_first_of("su") != 0 ||
      !Call.getType()->isIntegerTy(
          8 * ptx::bytesOfType(("." + Modifiers[0]).str())))
    return std::nullopt;
  const IntegerDivision Found = {.Dividend = operandOf(Call, Operands[1]),
                                 .Divisor = operandOf(Call, Operands[2]),
                                 .IsRemainder = Opcode == "rem",
                                 .IsSigned = Modifiers[0].front() == 's'};
  return Found.Dividend && Found.Divisor ? std::optional(Found) : std::nullopt;
}

std::optional<IntegerDivision> integerDivision(const Value &Next) {
  const auto *Made = dyn_cast<Instruction>(&Next);
  if (!Made || !Made->isIntDivRem())
    return ptxDivision(Next);
  const unsigned Opcode = Made->getOpcode();
  return IntegerDivision{
      Made->getOperand(0), Made->getOperand(1),
      Opcode == Instruction::URem || Opcode == Instruction::SRem,
      Opcode == Instruction::SDiv || Opcode == Instruction::SRem};
}

static Value *expand(Instruction &Next) {
  const std::optional<IntegerDivision> Found = ptxDivision(Next);
  auto *Divisor = Found ? dyn_cast<ConstantInt>(Found->Divisor) : nullptr;
  if (!Found || !Divisor || Divisor->isZero() ||
      (Found->IsSigned && Divisor->isMinusOne()))
    return nullptr;
  const auto Quotient = Found->IsSigned ? Instruction::SDiv : Instruction::UDiv;
  const auto Remainder =
      Found->IsSigned ? Instruction::SRem : Instruction::URem;
  return IRBuilder<>(&Next).CreateBinOp(
      Found->IsRemainder ? Remainder : Quotient, Found->Dividend, Divisor);
}

bool isPtxIntegerDivision(const Instruction &Next) {
  // The last operand may be a literal of the generic kernel instead.
  const StringRef Text = divisionIn(Next);
  return Text.rsplit(',').second.contains('$') && !Text.contains(".f");
}

void hideUndefinedDivisors(Function &F) {
  for (Instruction &Next : instructions(F)) {
    if (!isPtxIntegerDivision(Next))
      continue;
    Use &Divisor = *std::prev(cast<CallInst>(Next).arg_end());
    if (!isa<ConstantInt>(Divisor))
      continue;
    IRBuilder<> B(&Next);
    Divisor.set(
        B.CreateXor(Divisor, B.CreateZExtOrTrunc(nvptxTarget().unknownZero(B),
                                                 Divisor->getType())));
  }
}

PreservedAnalyses ExpandPtxDivisions::run(Function &F,
                                          FunctionAnalysisManager & /*FAM*/) {
  PreservedAnalyses Kept = PreservedAnalyses::all();
  for (Instruction &Next : make_early_inc_range(instructions(F))) {
    if (Value *Result = expand(Next)) {
      Next.replaceAllUsesWith(Result);
      Next.eraseFromParent();
      Kept = PreservedAnalyses::allInSet<CFGAnalyses>();
    }
  }
  return Kept;
}

} // namespace warpheat
