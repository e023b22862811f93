// As on a GPU, a shared pointer is a small offset, which inline PTX may keep in
// 32 bits, and a generic pointer to shared memory lies in a window. Each worker
// has a window of its own.
//
// Every access that may be to shared memory is checked: against its variable
// where that is known, and otherwise against all of them.

#include "cpu/Image.h"
#include "cpu/lower/Accesses.h"
#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace warpheat::cpu {

static bool isNeverShared(const Value *Object) {
  return isPrivate(*Object) || isKernelArgument(*Object) ||
         (isa<GlobalValue>(Object) && !isShared(*Object));
}

/// A GPU uses only the low 32 bits of a shared pointer.
static Value *offsetInWindow(IRBuilderBase &B, Value *Address) {
  Value *Number = B.CreatePtrToInt(Address, B.getInt64Ty());
  return isShared(*Address)
             ? B.CreateAnd(Number, UINT32_MAX)
             : B.CreateSub(Number,
                           B.CreatePtrToInt(sharedWindow(B), B.getInt64Ty()));
}

static void check(const Access &MemAccess, const SharedLayout &Layout) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(MemAccess.Address->get(), Objects, nullptr,
                       /*MaxLookup=*/0);
  if (all_of(Objects, isNeverShared))
    return;

  IRBuilder<> B(cast<Instruction>(MemAccess.Address->getUser()));
  Value *Offset = offsetInWindow(B, MemAccess.Address->get());
  // An atomic on a byte uses the whole word, which may extend past the
  // variable.
  Value *Bytes =
      isa<AtomicRMWInst, AtomicCmpXchgInst>(MemAccess.Address->getUser())
          ? B.getInt64(1)
          : B.CreateZExt(MemAccess.Bytes, B.getInt64Ty());
  const auto *Variable = dyn_cast<GlobalVariable>(Objects.front());
  if (Objects.size() > 1 || !Variable)
    return emitIf(B,
                  isShared(**MemAccess.Address)
                      ? B.getTrue()
                      : B.CreateICmpULT(Offset, B.getInt64(SharedWindowBytes)),
                  [&] {
                    callHost(B, calls::checkShared, self(B),
                             where(B, "out-of-range access to shared memory"),
                             Offset, Bytes);
                  });

  const SharedRange *Fixed = Layout.find(Variable->getName());
  Value *Size =
      Fixed ? B.getInt64(Fixed->Size)
            : B.CreateZExt(blockField(B, B.getInt32Ty(),
                                      offsetof(BlockFacts, DynamicSharedBytes)),
                           B.getInt64Ty());
  Value *Within = B.CreateSub(
      Offset, B.getInt64(Fixed ? Fixed->Offset : DynamicSharedOffset));
  Value *Outside =
      B.CreateOr(B.CreateICmpUGT(Bytes, Size),
                 B.CreateICmpUGT(Within, B.CreateSub(Size, Bytes)));
  StringRef Name = Variable->getName();
  Name.consume_front(DefinedPrefix);
  emitIf(
      B, B.CreateAnd(Outside, B.CreateIsNotNull(Bytes)),
      [&] {
        callHost(B, calls::stopAt, self(B),
                 where(B, "out-of-range access to shared memory: " +
                              demangle(Name) + " has " +
                              (Fixed ? Twine(Fixed->Size) + " bytes"
                                     : "the size given at the launch")));
      },
      /*Rare=*/true);
}

static Value *inWindow(IRBuilderBase &B, Value *Shared) {
  return B.CreatePtrAdd(sharedWindow(B), offsetInWindow(B, Shared));
}

static void moveIntoWindow(Instruction &I) {
  IRBuilder<> B(&I);
  if (isa<AddrSpaceCastInst>(I) && isShared(I) != isShared(*I.getOperand(0))) {
    Value *From = I.getOperand(0);
    I.replaceAllUsesWith(
        isShared(I) ? B.CreateIntToPtr(offsetInWindow(B, From), I.getType())
                    : B.CreateAddrSpaceCast(inWindow(B, From), I.getType()));
    I.eraseFromParent();
    return;
  }
  // The pointer keeps its type, which an intrinsic's name depends on. To the
  // host, all address spaces are one.
  for (const Access &MemAccess : accessesOf(I))
    if (Value *Address = *MemAccess.Address; isShared(*Address))
      MemAccess.Address->set(
          B.CreateAddrSpaceCast(inWindow(B, Address), Address->getType()));
}

void lowerSharedMemory(Module &M, const SharedLayout &Layout) {
  SmallVector<Constant *> Variables;
  for (GlobalVariable &Variable : M.globals())
    if (isShared(Variable))
      Variables.push_back(&Variable);
  convertUsersOfConstantsToInstructions(Variables);

  SmallVector<Instruction *> Original;
  for (Function &F : M)
    append_range(Original, make_pointer_range(instructions(F)));
  for (Instruction *I : Original)
    for (const Access &MemAccess : accessesOf(*I))
      check(MemAccess, Layout);
  for (Instruction *I : Original)
    moveIntoWindow(*I);

  for (Constant *Variable : Variables) {
    const SharedRange *Fixed = Layout.find(Variable->getName());
    Variable->replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(M.getContext()),
                         Fixed ? Fixed->Offset : DynamicSharedOffset),
        Variable->getType()));
    cast<GlobalVariable>(Variable)->eraseFromParent();
  }
}

} // namespace warpheat::cpu
