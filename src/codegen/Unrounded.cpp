// In PTX, `mul.f32` and `add.f32` may be fused, and `mul.rn.f32` may not. ptxas
// chooses for the generic kernel. LLVM's back end would choose otherwise: it
// fuses some pairs itself, and prints the rest with .rn. So those instructions
// bypass the back end as inline PTX, and ptxas chooses for the variant as well.

#include "codegen/Unrounded.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat::codegen {

void leaveFusingToPtxas(Function &F) {
  for (Instruction &Inst : make_early_inc_range(instructions(F))) {
    if (!isa<FPMathOperator>(Inst) || !Inst.hasAllowContract())
      continue;
    Inst.setHasAllowContract(false);
    Type *Ty = Inst.getType();
    if (!(Ty->isFloatTy() || Ty->isDoubleTy()) ||
        !is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                      Inst.getOpcode()))
      continue;
    auto *Unrounded = InlineAsm::get(
        FunctionType::get(Ty, {Ty, Ty}, /*isVarArg=*/false),
        formatv("{0}.f{1} $0, $1, $2;",
                StringRef(Inst.getOpcodeName()).drop_front(),
                Ty->getScalarSizeInBits())
            .str(),
        Ty->isFloatTy() ? "=f,f,f" : "=d,d,d", /*hasSideEffects=*/false);
    CallInst *Call = IRBuilder<>(&Inst).CreateCall(
        Unrounded, {Inst.getOperand(0), Inst.getOperand(1)});
    Call->setDoesNotAccessMemory();
    Call->setDoesNotThrow();
    Call->addFnAttr(Attribute::WillReturn);
    Inst.replaceAllUsesWith(Call);
    Inst.eraseFromParent();
  }
}

} // namespace warpheat::codegen
