#include "cpu/amdgpu/Amdgpu.h"

#include "cpu/amdgpu/HostCalls.h"
#include "cpu/amdgpu/Records.h"
#include "cpu/lower/Emit.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

#include <atomic>

using namespace llvm;

namespace warpheat::cpu {

static Value *isWithin(IRBuilderBase &B, Value *Address, Value *Start,
                       uint64_t Bytes) {
  return B.CreateICmpULT(B.CreatePtrDiff(B.getInt8Ty(), Address, Start),
                         B.getInt64(Bytes));
}

/// Lowers an intrinsic that queries the thread, its launch or the clock.
/// Returns null for any other call.
static Value *lowerQuery(IRBuilderBase &B, CallInst &Call) {
  const Intrinsic::ID Kind = Call.getIntrinsicID();
  auto Record = [&](size_t Offset) {
    return B.CreateAddrSpaceCast(
        B.CreateInBoundsPtrAdd(
            blockField(B, B.getPtrTy(), offsetof(BlockFacts, Records)),
            B.getInt64(Offset)),
        Call.getType());
  };
  switch (Kind) {
  case Intrinsic::amdgcn_workitem_id_x:
  case Intrinsic::amdgcn_workitem_id_y:
  case Intrinsic::amdgcn_workitem_id_z:
    return threadField(
        B, Call.getType(),
        offsetof(Thread, Index) +
            (sizeof(uint32_t) * (Kind - Intrinsic::amdgcn_workitem_id_x)));
  case Intrinsic::amdgcn_workgroup_id_x:
  case Intrinsic::amdgcn_workgroup_id_y:
  case Intrinsic::amdgcn_workgroup_id_z:
    return blockField(
        B, Call.getType(),
        offsetof(BlockFacts, Index) +
            (sizeof(uint32_t) * (Kind - Intrinsic::amdgcn_workgroup_id_x)));
  case Intrinsic::amdgcn_implicitarg_ptr:
    return Record(offsetof(amdgpu::Records, Hidden));
  case Intrinsic::amdgcn_dispatch_ptr:
    return Record(offsetof(amdgpu::Records, Packet));
  case Intrinsic::amdgcn_is_shared:
    return isWithin(B, Call.getArgOperand(0), sharedWindow(B),
                    SharedWindowBytes);
  case Intrinsic::amdgcn_is_private:
    return isWithin(B, Call.getArgOperand(0),
                    threadField(B, B.getPtrTy(), offsetof(Thread, StackLimit)),
                    StackBytes - HostStackBytes);
  case Intrinsic::amdgcn_s_sendmsg_rtn:
    // Libraries use s_sendmsg_rtn only to read the clock.
  case Intrinsic::amdgcn_s_memrealtime:
  case Intrinsic::amdgcn_s_memtime:
  case Intrinsic::readcyclecounter:
  case Intrinsic::readsteadycounter:
    return B.CreateTrunc(callHost(B, calls::nanoseconds), Call.getType());
  default:
    return nullptr;
  }
}

/// One thread of each block of a cooperative launch waits here for the others.
static void awaitBlocks(Thread &Self, const char *Where,
                        uint32_t NumOtherBlocks) {
  if (!Self.Facts->GridBarrier)
    calls::trap(Self);
  const std::atomic_ref Arrived(*Self.Facts->GridBarrier);
  const uint64_t ReleaseCount =
      alignTo(++Arrived, uint64_t{NumOtherBlocks} + 1);
  while (Arrived < ReleaseCount)
    calls::pause(Self, Where, /*OnlyWaiting=*/true);
}

/// Lowers an intrinsic that has no result. Returns false for any other call.
static bool lowerVoidIntrinsic(IRBuilderBase &B, const CallInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_s_barrier:
    return callHost(B, calls::barrier, self(B), where(B, "a barrier"), 0, 0,
                    false, false);
  case Intrinsic::amdgcn_wave_barrier:
    return callHost(B, calls::converge, self(B), where(B, "a wave's barrier"),
                    false);
  case Intrinsic::amdgcn_ds_gws_barrier:
    return callHost(B, awaitBlocks, self(B), where(B, "the grid's barrier"),
                    Call.getArgOperand(0));
  case Intrinsic::amdgcn_endpgm:
    return callHost(B, calls::exitThread, self(B));
  case Intrinsic::amdgcn_s_sendmsg:
    return callHost(B, amdgpu::serveHostCalls);
  case Intrinsic::amdgcn_iglp_opt:
  case Intrinsic::amdgcn_s_nop:
  case Intrinsic::amdgcn_s_setprio:
  case Intrinsic::amdgcn_s_sleep:
  case Intrinsic::amdgcn_s_waitcnt:
  case Intrinsic::amdgcn_sched_barrier:
  case Intrinsic::amdgcn_sched_group_barrier:
    return true;
  default:
    return false;
  }
}

/// Lowers s_waitcnt and empty assembly, which is only an optimization barrier
/// and may pass a value through. Other assembly is not supported.
static Value *lowerAssembly(IRBuilderBase &B, const CallInst &Call,
                            const InlineAsm &Asm) {
  StringRef Text = Asm.getAsmString().trim();
  // Older device libraries write empty assembly as a comment.
  if (Text.starts_with(';') && !Text.contains('\n'))
    Text = "";
  // The freeze keeps a constant from folding before defineArithmetic has run.
  if (Text.empty() && Call.arg_size() == 1 &&
      Call.getArgOperand(0)->getType() == Call.getType())
    return B.CreateFreeze(Call.getArgOperand(0));
  const bool OnlyWaits =
      Text.empty() || (Text.starts_with("s_waitcnt") && !Text.contains('\n'));
  if (!Call.getType()->isVoidTy() || !OnlyWaits)
    emitUnsupported(B, "inline assembly for AMD GPUs");
  return nullptr;
}

static bool isForGpu(const CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Call.isInlineAsm() || (Callee && Callee->isTargetIntrinsic()) ||
         is_contained({Intrinsic::read_register, Intrinsic::readcyclecounter,
                       Intrinsic::readsteadycounter},
                      Call.getIntrinsicID());
}

static Value *lower(CallInst &Call, unsigned WaveSize) {
  IRBuilder<> B(&Call);
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return lowerAssembly(B, Call, *Asm);
  if (lowerVoidIntrinsic(B, Call))
    return nullptr;
  Value *Result = lowerQuery(B, Call);
  Result = Result ? Result : amdgpu::lowerLanes(B, Call, WaveSize);
  Result = Result ? Result : amdgpu::lowerMath(B, Call);
  if (!Result)
    emitUnsupported(B, Call.getCalledFunction()->getName());
  return Result;
}

/// Gives atomics and device-wide fences the system scope, since the host treats
/// any narrower scope as single-threaded.
static void widenScope(Instruction &I) {
  const std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I);
  if (!Scope)
    return;
  const StringRef Name = I.getContext().getSyncScopeName(*Scope).value_or("");
  if (!isa<FenceInst>(I) || Name.starts_with("agent") || Name == "one-as")
    setAtomicSyncScopeID(&I, SyncScope::System);
}

void lowerAmdgpu(Function &F, unsigned WaveSize) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    widenScope(I);
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !isForGpu(*Call))
      continue;
    Value *Result = lower(*Call, WaveSize);
    if (!Call->use_empty())
      Call->replaceAllUsesWith(
          Result ? Result : Constant::getNullValue(Call->getType()));
    Call->eraseFromParent();
  }
}

} // namespace warpheat::cpu
