// A GPU gives some number for x / 0 and for INT_MIN / -1, and goes on. In LLVM
// both are undefined, and let it delete the code around them. So the lifter
// leaves each division as inline PTX. Once a variant has made the divisor a
// constant other than those two, the meanings agree, and LLVM can simplify it.

#include "passes/target/PtxDivisions.h"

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

static Value *expand(CallInst &Call, StringRef Text) {
  const ptx::Fragment Code(Text);
  if (Code.statements().size() != 1)
    return nullptr;
  const auto [Opcode, Modifiers, Operands] =
      ptx::Operation::of(Code.statements().front());
  if (Modifiers.size() != 1 || Operands.size() != 3 ||
      Modifiers[0].find_first_of("su") != 0 ||
      !Call.getType()->isIntegerTy(
          8 * ptx::bytesOfType(("." + Modifiers[0]).str())))
    return nullptr;
  const bool IsSigned = Modifiers[0].front() == 's';
  Value *Dividend = operandOf(Call, Operands[1]);
  auto *Divisor = dyn_cast_or_null<ConstantInt>(operandOf(Call, Operands[2]));
  if (!Dividend || !Divisor || Divisor->isZero() ||
      (IsSigned && Divisor->isMinusOne()))
    return nullptr;
  const auto Quotient = IsSigned ? Instruction::SDiv : Instruction::UDiv;
  const auto Remainder = IsSigned ? Instruction::SRem : Instruction::URem;
  return IRBuilder<>(&Call).CreateBinOp(Opcode == "div" ? Quotient : Remainder,
                                        Dividend, Divisor);
}

PreservedAnalyses ExpandPtxDivisions::run(Function &F,
                                          FunctionAnalysisManager & /*FAM*/) {
  PreservedAnalyses Kept = PreservedAnalyses::all();
  for (Instruction &Next : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&Next);
    if (!Call || !Call->isInlineAsm())
      continue;
    const StringRef Text =
        cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    if (!Text.starts_with("div.") && !Text.starts_with("rem."))
      continue;
    if (Value *Result = expand(*Call, Text)) {
      Call->replaceAllUsesWith(Result);
      Call->eraseFromParent();
      Kept = PreservedAnalyses::allInSet<CFGAnalyses>();
    }
  }
  return Kept;
}

} // namespace warpheat
