#include "lift/Lift.h"

#include "lift/FunctionLifter.h"
#include "lift/Pointers.h"
#include "lift/Signatures.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"
#include "support/Pipeline.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace warpheat::lift {

/// A register that was never written holds some number. LLVM's `undef` is
/// worse: a branch on it lets LLVM delete the code around it.
static void defineUnsetValues(Function &F) {
  for (Instruction &Made : instructions(F))
    for (Use &Operand : Made.operands())
      if (auto *Known = dyn_cast<Constant>(Operand);
          Known &&
          (isa<UndefValue>(Known) || Known->containsUndefOrPoisonElement()))
        Operand.set(Constant::replaceUndefsWith(
            Known, Constant::getNullValue(Known->getType()->getScalarType())));
}

/// The same holds for local memory, which may become registers later.
static void freezeLocalLoads(Function &F) {
  for (Instruction &Made : instructions(F)) {
    auto *Load = dyn_cast<LoadInst>(&Made);
    if (!Load || !is_contained({NVPTXAS::ADDRESS_SPACE_GENERIC,
                                NVPTXAS::ADDRESS_SPACE_LOCAL},
                               Load->getPointerAddressSpace()))
      continue;
    if (F.hasKernelCallingConv() &&
        isa<Argument>(getUnderlyingObject(Load->getPointerOperand(), 0)))
      continue;
    auto *Frozen = new FreezeInst(Load, "", std::next(Load->getIterator()));
    Load->replaceUsesWithIf(
        Frozen, [&](const Use &Used) { return Used.getUser() != Frozen; });
  }
}

/// Turns slots into values, and integers into pointers. No pass here changes
/// the control flow, which the CPU device needs as it was.
static void tidy(Module &M) {
  auto Defined = [&] {
    return make_filter_range(M, [](Function &F) { return !F.empty(); });
  };
  // Local memory can become values only once its addresses are pointers, and
  // may then turn out to have held more addresses.
  for (unsigned Round = 0; Round < 2; ++Round) {
    runPipeline(M, "function(sroa<preserve-cfg>)");
    for_each(Defined(), defineUnsetValues);
    retypeArguments(M);
    for_each(Defined(), recoverPointers);
    runPipeline(M, "function(bdce)");
  }
  for_each(Defined(), freezeLocalLoads);
}

static std::unique_ptr<Module> emptyModule(LLVMContext &Context) {
  auto M = std::make_unique<Module>("PTX", Context);
  M->setTargetTriple(Triple(LiftedTriple));
  M->setDataLayout(M->getTargetTriple().computeDataLayout());
  return M;
}

/// True if another file may be linked with it, and so a pointer may name one of
/// that file's functions. Whole programs show nothing but their kernels.
static bool mayBeLinked(const ptx::Module &Ptx) {
  return any_of(Ptx.symbols(), [](const ptx::Symbol &Next) {
    return (Next.Linkage == ".visible" && !Next.isKernel()) ||
           (Next.Linkage == ".extern" &&
            is_contained({".global", ".const"}, Next.Space));
  });
}

KernelLifter::KernelLifter(const ptx::Module &Ptx)
    : Ptx(Ptx), Unique(findUniqueSymbols(Ptx)) {
  if (!mayBeLinked(Ptx))
    PointerTargets = findPointerTargets(Ptx);
}

static Error liftCopy(const ptx::Symbol &Target, Symbols &Named, Module &M) {
  if (Target.Body.empty() || declaresSharedMemory(Target))
    return failure("{0} cannot be copied", Target.Name);
  if (Error Failure = Named.get(Target).takeError())
    return Failure;
  Expected<Function *> Copy = declareFunction(Target, Named.Ptx, M);
  if (!Copy)
    return Copy.takeError();
  // PTX names have no dots. If a symbol that is declared later had this name,
  // LLVM would rename that symbol.
  (*Copy)->setName(Target.Name + ".copy");
  (*Copy)->setLinkage(GlobalValue::InternalLinkage);
  (*Copy)->addFnAttr(CopyOfAttribute, Target.Name);
  return FunctionLifter(Target, **Copy, Named, nullptr).run();
}

Expected<std::unique_ptr<Module>>
KernelLifter::lift(const ptx::Symbol &Kernel, LLVMContext &Context,
                   ArrayRef<const ptx::Symbol *> Copied) const {
  std::unique_ptr<Module> M = emptyModule(Context);
  Symbols Named(Ptx, *M, &Unique);
  if (Error Failure = Named.require(Kernel))
    return Failure;
  for (const ptx::Symbol *Target : Copied)
    if (Error Failure = liftCopy(*Target, Named, *M))
      return Failure;
  for (;;) {
    const auto [Source, F] = Named.takePending();
    if (!Source)
      break;
    if (Error Failure = FunctionLifter(*Source, *F, Named, nullptr).run())
      return Failure;
  }
  tidy(*M);
  return M;
}

static bool callsThroughPointer(const Function &F) {
  return any_of(instructions(F), [](const Instruction &Next) {
    const auto *Call = dyn_cast<CallBase>(&Next);
    return Call && Call->isIndirectCall();
  });
}

Expected<std::unique_ptr<Module>>
KernelLifter::lift(const ptx::Symbol &Kernel, LLVMContext &Context) const {
  // Each candidate pays for lifting them.
  constexpr size_t MaxPointerTargets = 64;
  Expected<std::unique_ptr<Module>> Alone = lift(Kernel, Context, {});
  if (Alone && PointerTargets.size() <= MaxPointerTargets &&
      any_of(**Alone, callsThroughPointer))
    if (auto WithTargets =
            expectedToOptional(lift(Kernel, Context, PointerTargets)))
      return std::move(*WithTargets);
  return Alone;
}

static void replaceWithStop(Function &F, Error Cause) {
  const GlobalValue::LinkageTypes Linkage = F.getLinkage();
  F.deleteBody();
  F.setLinkage(Linkage);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  Function *Stop = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                    GlobalValue::ExternalLinkage,
                                    F.getName() + ".not_lifted", F.getParent());
  Stop->addFnAttr(NotLiftedAttribute, toString(std::move(Cause)));
  B.CreateCall(Stop);
  B.CreateUnreachable();
}

Expected<std::unique_ptr<Module>> liftModule(const ptx::Module &Ptx,
                                             LLVMContext &Context) {
  std::unique_ptr<Module> M = emptyModule(Context);
  Symbols Named(Ptx, *M, nullptr);
  for (const ptx::Symbol &Next : Ptx.symbols())
    // What cannot even be declared stops only the functions that use it.
    if (Next.Linkage != ".extern")
      consumeError(Named.get(Next).takeError());
  if (Error Failure = Named.initializeAll())
    return Failure;

  std::optional<SourceLines> Lines;
  if (!Ptx.Files.empty())
    Lines.emplace(Ptx, *M);
  for (;;) {
    const auto [Source, F] = Named.takePending();
    if (!Source)
      break;
    if (Error Failure =
            FunctionLifter(*Source, *F, Named, Lines ? &*Lines : nullptr).run())
      replaceWithStop(*F, std::move(Failure));
  }
  if (Lines)
    Lines->finish();
  tidy(*M);
  return M;
}

} // namespace warpheat::lift
