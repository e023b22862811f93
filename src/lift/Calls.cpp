// Calls of functions, and barriers, which LLVM has as calls of intrinsics.

#include "lift/FunctionLifter.h"
#include "lift/Signatures.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat::lift {

/// \p Operand is a .param variable, a register or a number.
Value *FunctionLifter::readPassed(StringRef Operand, Type *As) {
  const Value *Variable = lookUp(Operand).Address;
  if (const auto Found = Passed.find(Variable); Found != Passed.end())
    return B.CreateAlignedLoad(As, lookUp(Operand).Address,
                               Align(Found->second.Alignment));
  if (!As->isAggregateType())
    return read(Operand, As);
  fail(failure("the argument {0}", Operand));
  return Constant::getNullValue(As);
}

void FunctionLifter::writePassed(StringRef Operand, Value *Given) {
  Value *Variable = lookUp(Operand).Address;
  if (const auto Found = Passed.find(Variable); Found != Passed.end())
    B.CreateAlignedStore(Given, Variable, Align(Found->second.Alignment));
  else if (!Given->getType()->isAggregateType())
    write(Operand, Given);
  else
    fail(failure("the result {0}", Operand));
}

/// Takes a list in parentheses from the front, if there is one.
static SmallVector<StringRef> takeList(ArrayRef<StringRef> &Operands) {
  if (Operands.empty() || !Operands.front().starts_with("("))
    return {};
  return ptx::splitOperands(Operands.consume_front().drop_front().drop_back());
}

/// call (result), callee, (arguments), prototype
void FunctionLifter::liftCall() {
  take("uni");
  ArrayRef<StringRef> Operands = Current.Operands;
  const SmallVector<StringRef> Results = takeList(Operands);
  const StringRef Name = Operands.empty() ? "" : Operands.consume_front();
  const SmallVector<StringRef> Arguments = takeList(Operands);

  // A call through a pointer passes what its prototype says, so its own
  // variables serve as that.
  auto Declarations = [&](ArrayRef<StringRef> Names) {
    std::vector<ptx::Declaration> Found;
    for (const StringRef Each : Names)
      Found.push_back(Passed.lookup(lookUp(Each).Address));
    return Found;
  };
  Value *Callee = addressOf(Name);
  const auto *Direct = dyn_cast_or_null<Function>(Callee);
  Expected<Signature> Passing =
      Direct ? Signature{Direct->getFunctionType(),
                         Direct->getAttributes().removeFnAttributes(
                             F.getContext())}
             : Signature::of(Declarations(Results), Declarations(Arguments),
                             F.getContext());
  if (!Passing)
    return fail(Passing.takeError());
  if (!Direct)
    Callee = B.CreateIntToPtr(read(Name, B.getInt64Ty()), B.getPtrTy());
  const size_t NumResults =
      Passing->Called->getReturnType()->isVoidTy() ? 0 : 1;
  if (Arguments.size() != Passing->Called->getNumParams() ||
      Results.size() > NumResults || (Direct && Direct->hasKernelCallingConv()))
    return fail(failure("this call of {0}", readableName(Name)));

  SmallVector<Value *> Values;
  for (const auto [Argument, As] :
       zip_equal(Arguments, Passing->Called->params()))
    Values.push_back(readPassed(Argument, As));
  CallInst *Call = B.CreateCall(Passing->Called, Callee, Values);
  Call->setAttributes(Passing->Attributes);
  Call->setConvergent();
  Call->setDoesNotThrow();
  if (!Results.empty())
    writePassed(Results.front(), Call);
  if (!isUnderstood())
    fail(failure("this call of {0}", readableName(Name)));
}

/// bar.red.popc.u32 result, number [, threads], vote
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
