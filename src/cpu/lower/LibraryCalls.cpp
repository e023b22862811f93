#include "cpu/Image.h"
#include "cpu/cudart/DeviceRuntime.h"
#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"
#include "support/LiftedMarks.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"

#include <cstdlib>

using namespace llvm;

namespace warpheat::cpu {

/// Returns the arguments as 64-bit words, with one for each member of a dim3.
static SmallVector<Value *> wordsOf(IRBuilderBase &B, const CallBase &Call) {
  SmallVector<Value *> Words;
  auto Add = [&](Value *Scalar) {
    Words.push_back(Scalar->getType()->isPointerTy()
                        ? B.CreatePtrToInt(Scalar, B.getInt64Ty())
                        : B.CreateZExt(Scalar, B.getInt64Ty()));
  };
  for (const Use &Operand : Call.args()) {
    Type *InMemory = Call.getParamByValType(Operand.getOperandNo());
    Value *Argument =
        InMemory ? B.CreateLoad(InMemory, Operand) : Operand.get();
    if (!Argument->getType()->isAggregateType())
      Add(Argument);
    else
      for (const unsigned Axis : {0, 1, 2})
        Add(B.CreateExtractValue(Argument, Axis));
  }
  return Words;
}

/// Returns null if the call's arguments do not fit \p RuntimeCall.
static Value *callDeviceRuntime(IRBuilderBase &B, CallBase &Call,
                                DeviceRuntimeCall RuntimeCall) {
  const SmallVector<Value *> Words = wordsOf(B, Call);
  if (Words.size() != RuntimeCall.NumWords)
    return nullptr;
  Value *Packed = IRBuilder<>(&Call.getFunction()->getEntryBlock().front())
                      .CreateAlloca(B.getInt64Ty(), B.getInt32(Words.size()));
  for (const auto [Index, Word] : enumerate(Words))
    B.CreateStore(Word, B.CreateConstGEP1_32(B.getInt64Ty(), Packed, Index));
  Value *Result = callHost(B, RuntimeCall.Run, self(B), Packed);
  if (Call.getType()->isVoidTy())
    return Result;
  return Call.getType()->isPointerTy()
             ? B.CreateIntToPtr(Result, Call.getType())
             : B.CreateTrunc(Result, Call.getType());
}

/// Returns the call's replacement, or null if the call should stay.
static Value *lowerCall(CallBase &Call, const Function &Callee) {
  IRBuilder<> B(&Call);
  // Lifted code passes addresses as integers.
  auto Address = [&](unsigned I) {
    return B.CreateBitOrPointerCast(Call.getArgOperand(I), B.getPtrTy());
  };
  const StringRef Name = Callee.getName();
  if (is_contained(
          {Intrinsic::trap, Intrinsic::debugtrap, Intrinsic::ubsantrap},
          Callee.getIntrinsicID()))
    return callHost(B, calls::trap, self(B));
  if (Name == "vprintf") {
    // A warp prints one statement for all its lanes, and then the next.
    callHost(B, calls::converge, self(B), where(B, "printf"), false);
    return callHost(B, calls::print, Address(0), Address(1));
  }
  if (Name == "malloc")
    return B.CreateBitOrPointerCast(
        callHost(B, std::malloc, Call.getArgOperand(0)), Call.getType());
  if (Name == "free")
    return callHost(B, std::free, Address(0));
  // HIP 5's barriers call this, from a library that Clang no longer links.
  if (Name == "__atomic_work_item_fence")
    return B.CreateFence(AtomicOrdering::SequentiallyConsistent);
  if (Name == "__assertfail")
    return callHost(B, calls::failAssertion, Address(0), Address(1),
                    Call.getArgOperand(2), Address(3));
  if (const DeviceRuntimeCall RuntimeCall = findDeviceRuntimeCall(Name);
      RuntimeCall.Run)
    if (Value *Result = callDeviceRuntime(B, Call, RuntimeCall))
      return Result;

  if (Callee.getIntrinsicID() == Intrinsic::vastart)
    emitUnsupported(B, "device functions with variable arguments");
  else if (Callee.hasFnAttribute(NotLiftedAttribute))
    emitUnsupported(
        B, Callee.getFnAttribute(NotLiftedAttribute).getValueAsString());
  else if (Callee.isIntrinsic() || Name.starts_with(DefinedPrefix))
    return nullptr;
  else
    emitUnsupported(B, demangle(Name) +
                           ", which no device code of the program defines");
  return PoisonValue::get(Call.getType()->isVoidTy() ? B.getInt1Ty()
                                                     : Call.getType());
}

void lowerLibraryCalls(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallBase>(&I);
    const auto *Callee =
        Call ? dyn_cast<Function>(Call->getCalledOperand()) : nullptr;
    Value *Result =
        Callee && Callee->isDeclaration() ? lowerCall(*Call, *Callee) : nullptr;
    if (!Result)
      continue;
    if (!Call->use_empty())
      Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
}

} // namespace warpheat::cpu
