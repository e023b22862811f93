// Lifts function calls, and barriers, which are calls of intrinsics in LLVM.

#include "lift/FunctionLifter.h"
#include "lift/Signatures.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat::lift {

/// \p Operand is a .param variable, a register or a number.
Value *FunctionLifter::readParam(StringRef Operand, Type *Ty) {
  const Value *Variable = lookUp(Operand).Address;
  if (const auto Entry = ParamVariables.find(Variable);
      Entry != ParamVariables.end())
    return B.CreateAlignedLoad(Ty, lookUp(Operand).Address,
                               Align(Entry->second.Alignment));
  if (!Ty->isAggregateType())
    return read(Operand, Ty);
  fail(failure("the argument {0}", Operand));
  return Constant::getNullValue(Ty);
}

void FunctionLifter::writeParam(StringRef Operand, Value *NewValue) {
  Value *Variable = lookUp(Operand).Address;
  if (const auto Entry = ParamVariables.find(Variable);
      Entry != ParamVariables.end())
    B.CreateAlignedStore(NewValue, Variable, Align(Entry->second.Alignment));
  else if (!NewValue->getType()->isAggregateType())
    write(Operand, NewValue);
  else
    fail(failure("the result {0}", Operand));
}

/// Removes a leading list in parentheses from \p Operands, if there is one, and
/// returns its elements.
static SmallVector<StringRef> takeList(ArrayRef<StringRef> &Operands) {
  if (Operands.empty() || !Operands.front().starts_with("("))
    return {};
  return ptx::splitOperands(Operands.consume_front().drop_front().drop_back());
}

/// Lifts `call (result), callee, (arguments), prototype`.
void FunctionLifter::liftCall() {
  take("uni");
  ArrayRef<StringRef> Operands = Current.Operands;
  const SmallVector<StringRef> Results = takeList(Operands);
  const StringRef Name = Operands.empty() ? "" : Operands.consume_front();
  const SmallVector<StringRef> Arguments = takeList(Operands);

  // The .param variables of an indirect call match its prototype, so they give
  // its signature.
  auto Declarations = [&](ArrayRef<StringRef> Names) {
    std::vector<ptx::Declaration> Result;
    for (const StringRef Operand : Names)
      Result.push_back(ParamVariables.lookup(lookUp(Operand).Address));
    return Result;
  };
  Value *Callee = addressOf(Name);
  const auto *Direct = dyn_cast_or_null<Function>(Callee);
  Expected<Signature> CallSignature =
      Direct ? Signature{Direct->getFunctionType(),
                         Direct->getAttributes().removeFnAttributes(
                             F.getContext())}
             : Signature::of(Declarations(Results), Declarations(Arguments),
                             F.getContext());
  if (!CallSignature)
    return fail(CallSignature.takeError());
  if (!Direct)
    Callee = B.CreateIntToPtr(read(Name, B.getInt64Ty()), B.getPtrTy());
  const size_t NumResults =
      CallSignature->FunctionTy->getReturnType()->isVoidTy() ? 0 : 1;
  if (Arguments.size() != CallSignature->FunctionTy->getNumParams() ||
      Results.size() > NumResults || (Direct && Direct->hasKernelCallingConv()))
    return fail(failure("this call of {0}", readableName(Name)));

  SmallVector<Value *> Values;
  for (const auto [Argument, Ty] :
       zip_equal(Arguments, CallSignature->FunctionTy->params()))
    Values.push_back(readParam(Argument, Ty));
  CallInst *Call = B.CreateCall(CallSignature->FunctionTy, Callee, Values);
  Call->setAttributes(CallSignature->Attributes);
  Call->setConvergent();
  Call->setDoesNotThrow();
  if (!Results.empty())
    writeParam(Results.front(), Call);
  if (!isUnderstood())
    fail(failure("this call of {0}", readableName(Name)));
}

/// Lifts a barrier, such as `bar.red.popc.u32 result, number [, threads],
/// vote`.
void FunctionLifter::liftBarrier() {
  take("cta");
  std::string Name = takeOneOf({"sync", "arrive", "red"}).str();
  const bool Reduces = Name == "red";
  if (Reduces) {
    Name += ("." + takeOneOf({"popc", "and", "or"})).str();
    takeType();
  }
  if (take("aligned") || opcode() == "bar")
    Name += ".aligned";
  SmallVector<Value *> Arguments = {read32(Reduces ? 1 : 0)};
  const bool CountsThreads = numOperands() > (Reduces ? 3 : 1);
  if (CountsThreads)
    Arguments.push_back(read32(Reduces ? 2 : 1));
  if (Reduces)
    Arguments.push_back(read(CountsThreads ? 3 : 2, B.getInt1Ty()));
  const Intrinsic::ID Barrier = Intrinsic::lookupIntrinsicID(
      "llvm.nvvm.barrier.cta." + Name + (CountsThreads ? ".count" : ".all"));
  if (!Barrier)
    return reject();
  Value *Result = B.CreateIntrinsic(Barrier, {}, Arguments);
  if (Reduces)
    write(Result);
}

} // namespace warpheat::lift
