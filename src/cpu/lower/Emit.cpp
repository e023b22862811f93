#include "cpu/lower/Emit.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace warpheat::cpu {

Constant *hostAddress(LLVMContext &Context, const void *Address) {
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(Context),
                       reinterpret_cast<uintptr_t>(Address)),
      PointerType::getUnqual(Context));
}

bool callsDeviceCode(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  // A host function is a constant address.
  return Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call) &&
         !isa<ConstantExpr>(Call->getCalledOperand());
}

Value *self(IRBuilderBase &B) {
  Function &F = *B.GetInsertBlock()->getParent();
  if (F.hasFnAttribute(EntryAttribute))
    return F.getArg(0);
  for (Instruction &I : F.getEntryBlock()) {
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && callsHost(*Call, calls::self))
      return Call;
    if (!isa<AllocaInst>(I))
      break;
  }
  IRBuilder<> AtStart(&F.getEntryBlock().front());
  return callHost(AtStart, calls::self);
}

static Value *loadField(IRBuilderBase &B, Type *Type, Value *Object,
                        size_t Offset) {
  LoadInst *Load =
      B.CreateLoad(Type, B.CreateInBoundsPtrAdd(Object, B.getInt64(Offset)));
  Load->setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(B.getContext(), {}));
  return Load;
}

Value *threadField(IRBuilderBase &B, Type *Type, size_t Offset) {
  return loadField(B, Type, self(B), Offset);
}

Value *blockField(IRBuilderBase &B, Type *Type, size_t Offset) {
  return loadField(
      B, Type, threadField(B, B.getPtrTy(), offsetof(Thread, Facts)), Offset);
}

Value *sharedWindow(IRBuilderBase &B) {
  return blockField(B, B.getPtrTy(), offsetof(BlockFacts, SharedWindow));
}

Value *participatingLanes(IRBuilderBase &B) {
  return B.CreateLoad(B.getInt64Ty(),
                      B.CreateInBoundsPtrAdd(
                          self(B), B.getInt64(offsetof(Thread, Participants))));
}

static std::string position(const DILocation &At) {
  return At.getLine() == 0
             ? At.getFilename().str()
             : (At.getFilename() + ":" + Twine(At.getLine())).str();
}

/// Much device code is inlined from headers. The user's line is the innermost
/// location that is in the same file as the outermost function.
const char *where(const IRBuilderBase &B, const Twine &Description) {
  static BumpPtrAllocator Memory;
  static UniqueStringSaver Saved(Memory);
  const DILocation *Innermost = B.getCurrentDebugLocation();
  if (!Innermost)
    return Saved.save(Description).data();
  const StringRef File = Innermost->getInlinedAtScope()->getFilename();
  const DILocation *UserLine = Innermost;
  while (UserLine->getFilename() != File)
    UserLine = UserLine->getInlinedAt();
  const std::string Inside =
      UserLine == Innermost ? "" : " (from " + position(*Innermost) + ")";
  return Saved.save(position(*UserLine) + ": " + Description + Inside).data();
}

void emitUnsupported(IRBuilderBase &B, const Twine &Construct) {
  callHost(B, calls::stopAt, self(B),
           where(B, "the CPU device does not support " + Construct));
}

void emitIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Emit,
            bool Rare) {
  Instruction *Resume = &*B.GetInsertPoint();
  const DebugLoc Location = B.getCurrentDebugLocation();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, Resume->getIterator(), /*Unreachable=*/false,
      Rare ? MDBuilder(B.getContext()).createUnlikelyBranchWeights()
           : nullptr));
  B.SetCurrentDebugLocation(Location);
  Emit();
  B.SetInsertPoint(Resume);
  B.SetCurrentDebugLocation(Location);
}

} // namespace warpheat::cpu
