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

/// Replaces `undef` with zero. A register that was never written holds some
/// number, but `undef` is worse: a branch on it lets LLVM delete the code
/// around it.
static void defineUnsetValues(Function &F) {
  for (Instruction &Inst : instructions(F))
    for (Use &Operand : Inst.operands())
      if (auto *Const = dyn_cast<Constant>(Operand);
          Const &&
          (isa<UndefValue>(Const) || Const->containsUndefOrPoisonElement()))
        Operand.set(Constant::replaceUndefsWith(
            Const, Constant::getNullValue(Const->getType()->getScalarType())));
}

/// Freezes loads that may read unset local memory, since they would become
/// `undef` if that memory is promoted to registers later.
static void freezeLocalLoads(Function &F) {
  for (Instruction &Inst : instructions(F)) {
    auto *Load = dyn_cast<LoadInst>(&Inst);
    if (!Load || !is_contained({NVPTXAS::ADDRESS_SPACE_GENERIC,
                                NVPTXAS::ADDRESS_SPACE_LOCAL},
                               Load->getPointerAddressSpace()))
      continue;
    if (F.hasKernelCallingConv() &&
        isa<Argument>(getUnderlyingObject(Load->getPointerOperand(), 0)))
      continue;
    auto *Frozen = new FreezeInst(Load, "", std::next(Load->getIterator()));
    Load->replaceUsesWithIf(
        Frozen, [&](const Use &U) { return U.getUser() != Frozen; });
  }
}

/// Turns stack slots into SSA values, and integers into pointers. No pass here
/// changes the control flow, which the CPU device needs unchanged.
static void cleanUp(Module &M) {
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

/// Returns true if another file may be linked with the module, so that a
/// pointer may point to one of that file's functions. A whole program exports
/// only its kernels.
static bool mayBeLinked(const ptx::Module &Ptx) {
  return any_of(Ptx.symbols(), [](const ptx::Symbol &Symbol) {
    return (Symbol.Linkage == ".visible" && !Symbol.isKernel()) ||
           (Symbol.Linkage == ".extern" &&
            is_contained({".global", ".const"}, Symbol.Space));
  });
}

KernelLifter::KernelLifter(const ptx::Module &Ptx)
    : Ptx(Ptx), Unique(findUniqueSymbols(Ptx)) {
  if (!mayBeLinked(Ptx))
    PointerTargets = findPointerTargets(Ptx);
}

static Error liftCopy(const ptx::Symbol &Target, Symbols &ModuleSymbols,
                      Module &M) {
  if (Target.Body.empty() || declaresSharedMemory(Target))
    return failure("{0} cannot be copied", Target.Name);
  if (Error Failure = ModuleSymbols.get(Target).takeError())
    return Failure;
  Expected<Function *> Copy = declareFunction(Target, ModuleSymbols.Ptx, M);
  if (!Copy)
    return Copy.takeError();
  // PTX names have no dots. If a symbol that is declared later had this name,
  // LLVM would rename that symbol.
  (*Copy)->setName(Target.Name + ".copy");
  (*Copy)->setLinkage(GlobalValue::InternalLinkage);
  (*Copy)->addFnAttr(CopyOfAttribute, Target.Name);
  return FunctionLifter(Target, **Copy, ModuleSymbols, nullptr).run();
}

Expected<std::unique_ptr<Module>>
KernelLifter::lift(const ptx::Symbol &Kernel, LLVMContext &Context,
                   ArrayRef<const ptx::Symbol *> Copied) const {
  std::unique_ptr<Module> M = emptyModule(Context);
  Symbols ModuleSymbols(Ptx, *M, &Unique);
  if (Error Failure = ModuleSymbols.require(Kernel))
    return Failure;
  for (const ptx::Symbol *Target : Copied)
    if (Error Failure = liftCopy(*Target, ModuleSymbols, *M))
      return Failure;
  for (;;) {
    const auto [Source, F] = ModuleSymbols.takePending();
    if (!Source)
      break;
    if (Error Failure =
            FunctionLifter(*Source, *F, ModuleSymbols, nullptr).run())
      return Failure;
  }
  cleanUp(*M);
  return M;
}

static bool callsThroughPointer(const Function &F) {
  return any_of(instructions(F), [](const Instruction &Inst) {
    const auto *Call = dyn_cast<CallBase>(&Inst);
    return Call && Call->isIndirectCall();
  });
}

Expected<std::unique_ptr<Module>>
KernelLifter::lift(const ptx::Symbol &Kernel, LLVMContext &Context) const {
  // The targets are lifted again for each candidate, which takes time.
  constexpr size_t MaxPointerTargets = 64;
  Expected<std::unique_ptr<Module>> WithoutTargets = lift(Kernel, Context, {});
  if (WithoutTargets && PointerTargets.size() <= MaxPointerTargets &&
      any_of(**WithoutTargets, callsThroughPointer))
    if (auto WithTargets =
            expectedToOptional(lift(Kernel, Context, PointerTargets)))
      return std::move(*WithTargets);
  return WithoutTargets;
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
  Symbols ModuleSymbols(Ptx, *M, nullptr);
  for (const ptx::Symbol &Symbol : Ptx.symbols())
    // A symbol that cannot even be declared stops only the functions that use
    // it.
    if (Symbol.Linkage != ".extern")
      consumeError(ModuleSymbols.get(Symbol).takeError());
  if (Error Failure = ModuleSymbols.initializeAll())
    return Failure;

  std::optional<SourceLines> Lines;
  if (!Ptx.Files.empty())
    Lines.emplace(Ptx, *M);
  for (;;) {
    const auto [Source, F] = ModuleSymbols.takePending();
    if (!Source)
      break;
    if (Error Failure = FunctionLifter(*Source, *F, ModuleSymbols,
                                       Lines ? &*Lines : nullptr)
                            .run())
      replaceWithStop(*F, std::move(Failure));
  }
  if (Lines)
    Lines->finish();
  cleanUp(*M);
  return M;
}

} // namespace warpheat::lift
