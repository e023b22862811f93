#include "cpu/amdgpu/Amdgpu.h"
#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"
#include "cpu/ptx/Nvptx.h"
#include "support/LiftedMarks.h"
#include "support/Pipeline.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat::cpu {

/// Drops attributes that held on the GPU, such as that a function touches no
/// memory. They are false once the function calls the scheduler.
static void dropGpuAttributes(Function &F) {
  AttributeMask Stale;
  for (const Attribute::AttrKind Kind :
       {Attribute::NoAlias, Attribute::ReadNone, Attribute::ReadOnly,
        Attribute::WriteOnly})
    Stale.addAttribute(Kind);
  auto Drop = [&](auto &Holder, unsigned NumArguments) {
    AttributeList Kept =
        Holder.getAttributes().removeFnAttributes(F.getContext());
    for (unsigned I = 0; I < NumArguments; ++I)
      Kept = Kept.removeParamAttributes(F.getContext(), I, Stale);
    Holder.setAttributes(Kept);
    Holder.setCallingConv(CallingConv::C);
    Holder.setDoesNotThrow();
  };
  if (!F.isIntrinsic() && !F.hasFnAttribute(EntryAttribute) &&
      !F.hasFnAttribute(NotLiftedAttribute))
    Drop(F, F.arg_size());
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); callsDeviceCode(I)) {
      Drop(*Call, Call->arg_size());
      // Inlining the kernel lets the analyses recognize its arguments.
      if (F.hasFnAttribute(EntryAttribute))
        Call->addFnAttr(Attribute::AlwaysInline);
    }
}

/// Libraries overstate the alignment of their local arrays, which a GPU keeps
/// in registers. The host's vector moves would fault on them.
static void dropAlignment(Function &F) {
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst>(I) && !I.isAtomic())
      setLoadStoreAlignment(&I, Align(1));
    else if (auto *Call = dyn_cast<MemIntrinsic>(&I))
      for (const unsigned Argument : {0, 1})
        Call->removeParamAttr(Argument, Attribute::Alignment);
}

/// Emits a check for stack overflow. Guard pages would cost two memory mappings
/// for each thread, and a process has too few.
static void checkStack(Function &F) {
  IRBuilder<> B(&*find_if(F.getEntryBlock(), [](const Instruction &I) {
    return callsDeviceCode(I) || I.isTerminator();
  }));
  if (DISubprogram *Source = F.getSubprogram())
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), Source->getLine(), 0, Source));
  Value *Limit = threadField(B, B.getPtrTy(), offsetof(Thread, StackLimit));
  emitIf(
      B, B.CreateICmpULT(B.CreateStackSave(), Limit),
      [&] {
        callHost(B, calls::stopAt, self(B),
                 where(B, "the thread's stack is full, at " +
                              Twine(StackBytes >> 10) + " KiB"));
      },
      /*Rare=*/true);
}

void lowerForHost(Module &M, Vendor Gpu, const SharedLayout &Layout,
                  const TableLayout &Tables, uint64_t &NextOrdinal,
                  TargetMachine &Host) {
  auto Defined = [&] {
    return make_filter_range(M, [](Function &F) { return !F.empty(); });
  };
  for (Function &F : M) {
    if (F.getDenormalMode(APFloat::IEEEsingle()).outputsAreZero())
      flushDenormals(F);
    // Inlined with a constant argument, a shift that is too wide would fold.
    if (!F.hasKernelCallingConv())
      defineArithmetic(F, Gpu);
    dropGpuAttributes(F);
  }
  // Until convergence is explicit, no pass may reshape the control flow. These
  // passes make unoptimized code fast, and show the analyses where pointers
  // point.
  runPipeline(M, "cgscc(inline,function(sroa<preserve-cfg>,early-cse))", &Host);
  for (Function &F : Defined()) {
    if (Gpu.IsAmd)
      lowerAmdgpu(F, Gpu.WarpWidth);
    else
      lowerNvptx(F);
    lowerLibraryCalls(F);
    defineArithmetic(F, Gpu);
  }
  runPipeline(M, "function(sroa<preserve-cfg>,instsimplify)", &Host);

  pauseInWaitLoops(M);
  for (Function &F : Defined()) {
    keepInLockstep(F);
    trackConvergence(F, NextOrdinal);
  }
  lowerSharedMemory(M, Layout);
  for (Function &F : Defined()) {
    redirectCounters(F, Tables);
    dropAlignment(F);
    checkStack(F);
  }

  StripDebugInfo(M);
  runPipeline(M,
              "function(simplifycfg,early-cse<memssa>,"
              "instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg),"
              "globaldce",
              &Host);
}

} // namespace warpheat::cpu
