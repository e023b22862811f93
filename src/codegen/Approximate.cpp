// ptxas works out an approximate instruction of a constant exactly, where the
// GPU does not. So an operand must reach ptxas as a constant only if it was one
// in the generic kernel. Ranges, zero factors and unrolling all make constants,
// and only the optimized code shows which did.

#include "codegen/Approximate.h"

#include "passes/variants/FoldHazards.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace warpheat::codegen {

static constexpr StringLiteral OriginalConstant = "warpheat-constant";

static void
forEachConstantOperand(Function &F,
                       function_ref<void(CallInst &, Use &)> Visit) {
  for (Instruction &Next : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&Next);
        Call && Call->isInlineAsm() && nvptxTarget().isApproximate(*Call))
      for (Use &Operand : Call->args())
        if (isa<ConstantInt, ConstantFP>(Operand))
          Visit(*Call, Operand);
}

void markOriginalConstants(Function &F) {
  forEachConstantOperand(F, [](CallInst &Call, Use &Operand) {
    Call.addParamAttr(Operand.getOperandNo(),
                      Attribute::get(Call.getContext(), OriginalConstant));
  });
}

void hideNewConstants(Function &F) {
  forEachConstantOperand(F, [](CallInst &Call, Use &Operand) {
    if (!Call.getAttributes().hasParamAttr(Operand.getOperandNo(),
                                           OriginalConstant))
      hideOperand(Operand,
                  *IRBuilder<>(&Call).CreateIntrinsic(
                      Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {}));
  });
}

} // namespace warpheat::codegen
