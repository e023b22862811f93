// In PTX, `mul.f32` and `add.f32` may be fused, and `mul.rn.f32` may not. ptxas
// chooses for the generic kernel. LLVM's back end would choose otherwise: it
// fuses some pairs itself, and prints the rest with .rn. So those instructions
// go around it, and ptxas chooses for the variant as well.

#include "codegen/Unrounded.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat::codegen {

void leaveFusingToPtxas(Function &F) {
  for (Instruction &Next : make_early_inc_range(instructions(F))) {
    if (!isa<FPMathOperator>(Next) || !Next.hasAllowContract())
      continue;
    Next.setHasAllowContract(false);
    Type *Of = Next.getType();
    if (!(Of->isFloatTy() || Of->isDoubleTy()) ||
        !is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                      Next.getOpcode()))
      continue;
    auto *Unrounded = InlineAsm::get(
        FunctionType::get(Of, {Of, Of}, /*isVarArg=*/false),
        formatv("{0}.f{1} $0, $1, $2;",
                StringRef(Next.getOpcodeName()).drop_front(),
                Of->getScalarSizeInBits())
            .str(),
        Of->isFloatTy() ? "=f,f,f" : "=d,d,d", /*hasSideEffects=*/false);
    CallInst *Call = IRBuilder<>(&Next).CreateCall(
        Unrounded, {Next.getOperand(0), Next.getOperand(1)});
    Call->setDoesNotAccessMemory();
    Call->setDoesNotThrow();
    Call->addFnAttr(Attribute::WillReturn);
    Next.replaceAllUsesWith(Call);
    Next.eraseFromParent();
  }
}

} // namespace warpheat::codegen
