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
  auto *Ty = cast<IntegerType>(Call.getType());
  const bool IsInput = Text.consume_front("$");
  const std::optional<uint64_t> Number = ptx::integerIn(Text);
  if (!Number)
    return nullptr;
  if (!IsInput)
    return ConstantInt::get(Ty, APInt(64, *Number).trunc(Ty->getBitWidth()));
  Value *Input = *Number >= 1 && *Number <= Call.arg_size()
                     ? Call.getArgOperand(*Number - 1)
                     : nullptr;
  return Input && Input->getType() == Ty ? Input : nullptr;
}

/// Returns an empty string unless \p Val is a division in inline PTX.
static StringRef divisionIn(const Value &Val) {
  const auto *Call = dyn_cast<CallInst>(&Val);
  if (!Call || !Call->isInlineAsm())
    return "";
  const StringRef Text =
      cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  return startsWithAny(Text, {"div.", "rem."}) ? Text : "";
}

static std::optional<IntegerDivision> ptxDivision(const Value &Val) {
  const StringRef Text = divisionIn(Val);
  if (Text.empty())
    return std::nullopt;
  const auto &Call = cast<CallInst>(Val);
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
  const IntegerDivision Division = {.Dividend = operandOf(Call, Operands[1]),
                                    .Divisor = operandOf(Call, Operands[2]),
                                    .IsRemainder = Opcode == "rem",
                                    .IsSigned = Modifiers[0].front() == 's'};
  return Division.Dividend && Division.Divisor ? std::optional(Division)
                                               : std::nullopt;
}

std::optional<IntegerDivision> integerDivision(const Value &Val) {
  const auto *Inst = dyn_cast<Instruction>(&Val);
  if (!Inst || !Inst->isIntDivRem())
    return ptxDivision(Val);
  const unsigned Opcode = Inst->getOpcode();
  return IntegerDivision{
      Inst->getOperand(0), Inst->getOperand(1),
      Opcode == Instruction::URem || Opcode == Instruction::SRem,
      Opcode == Instruction::SDiv || Opcode == Instruction::SRem};
}

static Value *expand(Instruction &Inst) {
  const std::optional<IntegerDivision> Division = ptxDivision(Inst);
  auto *Divisor = Division ? dyn_cast<ConstantInt>(Division->Divisor) : nullptr;
  if (!Division || !Divisor || Divisor->isZero() ||
      (Division->IsSigned && Divisor->isMinusOne()))
    return nullptr;
  const auto Quotient =
      Division->IsSigned ? Instruction::SDiv : Instruction::UDiv;
  const auto Remainder =
      Division->IsSigned ? Instruction::SRem : Instruction::URem;
  return IRBuilder<>(&Inst).CreateBinOp(Division->IsRemainder ? Remainder
                                                              : Quotient,
                                        Division->Dividend, Divisor);
}

bool isPtxIntegerDivision(const Instruction &Inst) {
  // The last operand may be a literal of the generic kernel instead.
  const StringRef Text = divisionIn(Inst);
  return Text.rsplit(',').second.contains('$') && !Text.contains(".f");
}

void hideUndefinedDivisors(Function &F) {
  for (Instruction &Inst : instructions(F)) {
    if (!isPtxIntegerDivision(Inst))
      continue;
    Use &Divisor = *std::prev(cast<CallInst>(Inst).arg_end());
    if (!isa<ConstantInt>(Divisor))
      continue;
    IRBuilder<> B(&Inst);
    Divisor.set(
        B.CreateXor(Divisor, B.CreateZExtOrTrunc(nvptxTarget().unknownZero(B),
                                                 Divisor->getType())));
  }
}

PreservedAnalyses ExpandPtxDivisions::run(Function &F,
                                          FunctionAnalysisManager & /*FAM*/) {
  PreservedAnalyses Preserved = PreservedAnalyses::all();
  for (Instruction &Inst : make_early_inc_range(instructions(F))) {
    if (Value *Result = expand(Inst)) {
      Inst.replaceAllUsesWith(Result);
      Inst.eraseFromParent();
      Preserved = PreservedAnalyses::allInSet<CFGAnalyses>();
    }
  }
  return Preserved;
}

} // namespace warpheat
