#include "passes/variants/BuildVariants.h"

#include "abi/Amdgpu.h"
#include "passes/variants/CopyKernel.h"
#include "passes/variants/HardwareMeaning.h"
#include "passes/variants/ProgrammingModel.h"
#include "passes/variants/SideEffects.h"
#include "passes/variants/SizeLimit.h"
#include "passes/variants/Steps.h"
#include "passes/variants/Twins.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace warpheat {

/// The limit for all of one kernel's variants together, which takes ptxas about
/// a minute.
static constexpr size_t InstructionBudget = 150000;
static constexpr uint64_t MaxArgumentBytes = 4096;
static constexpr unsigned RegistersPerBlock = 65536;

bool isKernel(const Function &F) {
  return GpuTarget::modelOf(*F.getParent()).canHaveVariants(F);
}

static Error checkCopyable(Function &Kernel, const GpuTarget &Target) {
  uint64_t Bytes = 0;
  for (const Argument &Arg : Kernel.args()) {
    Type *Ty = Arg.hasPointeeInMemoryValueAttr()
                   ? Arg.getPointeeInMemoryValueType()
                   : Arg.getType();
    Bytes =
        alignTo(Bytes, std::max(Arg.getParamAlign().valueOrOne(),
                                Kernel.getDataLayout().getABITypeAlign(Ty))) +
        Kernel.getDataLayout().getTypeAllocSize(Ty);
  }
  if (Kernel.hasOptNone())
    return decline("it is not optimized; build with -O2 or -O3");
  if (Target.runsInClusters(Kernel) && GpuTarget::modelOf(Kernel).hasClusters())
    return decline("it runs in clusters");
  if (Cooperation::of(Kernel, Target).ManagesRegisters)
    return decline("it manages its own registers, with wgmma or setmaxnreg");
  if (Kernel.arg_size() > abi::MaxArguments ||
      alignTo(Bytes, 4) + 4 > MaxArgumentBytes)
    return decline("its arguments are at the limit, and a variant adds one");
  return Error::success();
}

/// Makes the variant of the candidate with this name wrong, so that tests can
/// show that `optimize` notices.
static constexpr char MiscompileVariable[] = "WARPHEAT_DEBUG_MISCOMPILE";

/// Removes the last write to memory other than the stack. In an OpenMP region,
/// that write is in the copy of an outlined function.
static bool miscompile(Function &Body) {
  for (BasicBlock &Block : reverse(Body))
    for (Instruction &Inst : reverse(Block)) {
      const auto *Store = dyn_cast<StoreInst>(&Inst);
      if (Store ? !isa<AllocaInst>(
                      getUnderlyingObject(Store->getPointerOperand()))
                : isa<AtomicRMWInst>(Inst) && Inst.use_empty()) {
        Inst.eraseFromParent();
        return true;
      }
      if (const auto *Call = dyn_cast<CallBase>(&Inst))
        for (Value *Operand : Call->args())
          if (auto *Outlined = dyn_cast<Function>(Operand);
              Outlined && Outlined->hasOneUse() && miscompile(*Outlined))
            return true;
    }
  return false;
}

namespace {

/// Runs the steps of Steps.h on the copy of a CUDA or HIP kernel.
class Transformer {
public:
  Transformer(const KernelEffects &Effects, const GpuTarget &Target,
              const VariantJob &Job, FunctionAnalysisManager &FAM)
      : Effects(Effects), Target(Target), Job(Job), FAM(FAM) {}

  Error transform(Draft &Variant);

private:
  Error useCounts(Draft &Variant) const;
  Error specialize(Draft &Variant);
  Error splitArrays(Function &Body);
  Error limit(Draft &Variant, const Cooperation &Threads) const;
  void simplify(Function &Body);
  void fold(Function &Body);

  const KernelEffects &Effects;
  const GpuTarget &Target;
  const VariantJob &Job;
  FunctionAnalysisManager &FAM;
};

/// Builds the variants of one kernel.
class Builder {
public:
  Builder(Function &Kernel, const KernelEffects &Effects,
          const GpuTarget &Target, const VariantJob &Job,
          FunctionAnalysisManager &FAM)
      : Kernel(Kernel), Model(GpuTarget::modelOf(Kernel)), Effects(Effects),
        Target(Target), Job(Job), FAM(FAM) {}

  BuiltVariant build(const Candidate &Request);

private:
  bool isLifted() const { return Kernel.hasFnAttribute(LiftedAttribute); }
  Expected<Function &> sourceFor(const Candidate &Request);
  Error add(const Candidate &Request, BuiltVariant &Built);
  Error make(Draft &Variant);
  void emitRemark(const BuiltVariant &Built) const;

  Function &Kernel;
  const ProgrammingModel &Model;
  const KernelEffects &Effects;
  const GpuTarget &Target;
  const VariantJob &Job;
  FunctionAnalysisManager &FAM;
  /// The kernel with branch weights, imported when a candidate first needs it.
  std::optional<Function *> Weighted;
  size_t InstructionsSpent = 0;
  unsigned NumBuilt = 0;
};

} // namespace

void Transformer::simplify(Function &Body) {
  FAM.invalidate(Body, PreservedAnalyses::none());
  keepRepeatedCopies(Body, FAM);
  Job.Simplify->run(Body, FAM);
}

/// Propagates new constants, also into the trip counts of loops.
void Transformer::fold(Function &Body) {
  simplify(Body);
  if (fixTripCounts(Body, FAM))
    simplify(Body);
}

Error Transformer::limit(Draft &Variant, const Cooperation &Threads) const {
  const Candidate &Request = Variant.Request;
  const unsigned Size =
      Request.Threads != 0 ? Request.Threads : Variant.threadsPerBlock();
  if (Job.Relocatable && Threads.HasCalls) {
    if (Request.Registers != 0)
      return decline(
          "the device link decides how many registers its callees need");
    return Error::success();
  }
  if (Request.Registers * Size > RegistersPerBlock)
    return decline("that register limit is too high for its block size");
  Target.limit(Variant.Body, Size, Request.Registers);
  if (Request.Deep)
    Target.disregardOccupancy(Variant.Body);
  return Error::success();
}

static bool hasBranches(const Function &Body) {
  return any_of(Body, [](const BasicBlock &Block) {
    return hasBranchWeightMD(*Block.getTerminator());
  });
}

Error Transformer::useCounts(Draft &Variant) const {
  const Candidate &Request = Variant.Request;
  if (!Variant.Body.hasFnAttribute(LiftedAttribute))
    return Request.PromoteCalls ? promoteCalls(Variant, *Job.Weighted)
                                : Error::success();
  if (Request.CountsEvery != 0)
    return countSites(Variant);
  return Request.needsCounts() ? useSiteCounts(Variant) : Error::success();
}

/// Runs the steps that decide what code one thread runs.
Error Transformer::specialize(Draft &Variant) {
  const Candidate &Request = Variant.Request;
  giveHardwareMeaning(Variant.Body, Target);
  if (Error Declined = useCounts(Variant))
    return Declined;
  if (Request.Inline)
    if (Error Declined = inlineCalls(Variant))
      return Declined;
  if (Error Declined = checkAssembly(Variant.Body, Target))
    return Declined;
  keepLoadsAfterWait(Variant.Body, Target);
  Variant.Added = findDistances(Variant.Body, Variant.fields(), Target);
  if (Error Declined = assumeValues(Variant))
    return Declined;
  // The later steps must see only the code that is left with those values.
  fold(Variant.Body);
  if (Request.Flatten) {
    if (Error Declined = flattenLoops(Variant, FAM))
      return Declined;
    simplify(Variant.Body);
  }
  if (Request.Weights && !hasBranches(Variant.Body))
    return decline("it has no branch to give weights to");
  return Error::success();
}

Error Transformer::splitArrays(Function &Body) {
  if (!splitLocalArrays(Body, FAM))
    return decline(
        "it has no local array with elements that can move to registers");
  simplify(Body);
  return Error::success();
}

/// Returns true if the variant's frame may grow, while the stack's depth is
/// unknown.
static bool mayOverflowStack(const Draft &Variant, const Cooperation &Threads) {
  const Candidate &Request = Variant.Request;
  if (Threads.MayRecurse &&
      (Request.Work * Request.Blocks != 1 || Request.Registers != 0))
    return true;
  // The copies of the kernel for settings in memory may not be able to share
  // all of their local arrays, and elements that are split from an array may be
  // spilled beside it.
  return (Request.Memory != NoMemory || Request.SplitArrays) &&
         (Threads.MayRecurse || Threads.CallsThroughPointer ||
          (Threads.HasCalls && Variant.Relocatable)) &&
         any_of(instructions(Variant.Body), IsaPred<AllocaInst>);
}

Error Transformer::transform(Draft &Variant) {
  const SizeLimit Size(Variant.Body);
  if (Error Declined = specialize(Variant))
    return Declined;
  const Candidate &Request = Variant.Request;
  Cooperation Threads = Cooperation::of(Variant.Body, Target);
  Threads.MayWait |= Effects.MayWait;
  if (Error Declined = separateBuffers(Variant, Threads, FAM))
    return Declined;
  const bool Reshapes = Request.Threads != 0 || Request.Blocks != 1;
  if (Reshapes && Threads.KeepsWarps.empty() && mayExchangeValues(Variant, FAM))
    Threads.KeepsWarps = "a thread may read what another writes";
  if (mayOverflowStack(Variant, Threads))
    return decline("it may recurse, and this choice could overflow its stack");
  // The analyses above hold for each copy of the kernel that this step makes.
  if (Request.Memory != NoMemory)
    if (Error Declined = assumeMemory(Variant, [&] { fold(Variant.Body); }))
      return Declined;
  if (Request.Unroll)
    if (Error Declined = unrollLoops(Variant, FAM))
      return Declined;
  if (Reshapes)
    if (Error Declined =
            (Request.Blocks != 1 ? mergeBlocks : reshape)(Variant, Threads))
      return Declined;
  if (Error Declined = limit(Variant, Threads))
    return Declined;
  simplify(Variant.Body);
  if (Size.isExceeded())
    return decline("it would grow too large");
  return Request.SplitArrays ? splitArrays(Variant.Body) : Error::success();
}

Error ProgrammingModel::transform(Draft &Variant, const KernelEffects &Effects,
                                  const VariantJob &Job,
                                  FunctionAnalysisManager &FAM) const {
  return Transformer(Effects, Variant.Target, Job, FAM).transform(Variant);
}

Function &ProgrammingModel::copy(Function &Kernel, const Twine &Name,
                                 const GpuTarget &Target) const {
  return copyKernel(Kernel, Name, Target);
}

Expected<Function &> Builder::sourceFor(const Candidate &Request) {
  if (!Request.needsCounts() || !Model.hasCountsInKernel() || isLifted())
    return Kernel;
  Function *Profiled =
      Job.Weighted ? Job.Weighted->getFunction(Kernel.getName()) : nullptr;
  if (!Profiled || !Profiled->getEntryCount() ||
      Profiled->getFunctionType() != Kernel.getFunctionType())
    return decline("the profile has no counts that match its code");
  if (!Request.Weights)
    return Kernel;
  if (!Weighted)
    Weighted = importKernel(*Profiled, *Kernel.getParent(), Target);
  if (!*Weighted)
    return decline("branch weights change the variables that it uses");
  return **Weighted;
}

/// Turns the copy of the kernel into the variant, or into its twin.
Error Builder::make(Draft &Variant) {
  const Candidate &Request = Variant.Request;
  // The twins of lifted code are made later, from PTX.
  const bool IsTwin = Request.Twin && !isLifted();
  if (IsTwin)
    dropFastMath(Variant.Body);
  if (!Request.isReference())
    if (Error Declined = Model.transform(Variant, Effects, Job, FAM))
      return Declined;
  if (sys::Process::GetEnv(MiscompileVariable) == Request.Name)
    miscompile(Variant.Body);
  if (IsTwin)
    fixRounding(Variant.Body, Model, Effects.SumsFloats);
  FAM.invalidate(Variant.Body, PreservedAnalyses::none());
  return Error::success();
}

Error Builder::add(const Candidate &Request, BuiltVariant &Built) {
  if (Error Declined = checkCopyable(Kernel, Target))
    return Declined;
  if (Error Declined = Model.checkEffects(Effects))
    return Declined;
  if (InstructionsSpent > InstructionBudget && !Request.Chosen && !Request.Twin)
    return decline("its earlier candidates used up the limit on code size");
  Expected<Function &> Source = sourceFor(Request);
  if (!Source)
    return Source.takeError();

  const std::string Symbol =
      variantSymbol(Kernel.getName(), Request.Name, Job.Suffix);
  Function &Body = Model.copy(*Source, Symbol, Target);
  Draft Variant = {Body, Request, Target, Built, Job.Relocatable};
  if (Error Declined = make(Variant)) {
    FAM.clear(Body, Body.getName());
    Body.eraseFromParent();
    if (Variant.Counters)
      Variant.Counters->setLinkage(GlobalValue::InternalLinkage);
    return Declined;
  }
  InstructionsSpent += Body.getInstructionCount();
  if (Target.findsVariantsByName() && Model.mayRenameVariants())
    Body.setName(Symbol + "_" + guardId(Built));
  Built.Symbol = Body.getName();
  if (Variant.Counters)
    Variant.Counters->setName(Built.Symbol + abi::CountsSuffix);
  Built.Number = ++NumBuilt;
  return Error::success();
}

void Builder::emitRemark(const BuiltVariant &Built) const {
  OptimizationRemarkEmitter Remarks(&Kernel, nullptr);
  const std::string Name = readableName(Kernel.getName());
  if (Built.Declined.empty()) {
    Remarks.emit([&] {
      return OptimizationRemark("warpheat", "Variant", &Kernel)
             << Name << " has variant " << Built.Name << ", for "
             << describe(Built.Assumed);
    });
    return;
  }
  Remarks.emit([&] {
    return OptimizationRemarkMissed("warpheat", "Declined", &Kernel)
           << Name << " has no variant " << Built.Name << ", because "
           << Built.Declined;
  });
}

BuiltVariant Builder::build(const Candidate &Request) {
  BuiltVariant Built = {.Name = Request.Name, .Chosen = Request.Chosen};
  if (Error Declined = add(Request, Built))
    Built = {.Name = Request.Name,
             .Chosen = Request.Chosen,
             .Declined = toString(std::move(Declined))};
  emitRemark(Built);
  return Built;
}

BuiltKernels buildVariants(Module &M, const GpuTarget &Target,
                           const VariantJob &Job,
                           FunctionAnalysisManager &FAM) {
  BuiltKernels Kernels;
  for (const auto &[Name, Proposed] : Job.Proposals) {
    Function *Kernel = M.getFunction(Name);
    if (!Kernel || !isKernel(*Kernel))
      continue;
    BuiltKernel &Built = Kernels[Name];
    Built.NumArguments = Kernel->arg_size();
    Built.NamesVariables = Cooperation::of(*Kernel, Target).NamesVariables;
    Built.Effects = findEffects(*Kernel, Target);
    Builder Variants(*Kernel, Built.Effects, Target, Job, FAM);
    for (const Candidate &Request : Proposed)
      Built.Variants.push_back(Variants.build(Request));
  }
  return Kernels;
}

/// The placeholder is an empty kernel; see abi/Amdgpu.h.
void ProgrammingModel::addPlaceholder(Function &Kernel,
                                      StringRef Symbol) const {
  IRBuilder<> B(Kernel.getContext());
  Function *Empty = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                     GlobalValue::ExternalLinkage, Symbol,
                                     Kernel.getParent());
  Empty->setCallingConv(Kernel.getCallingConv());
  Empty->setVisibility(GlobalValue::ProtectedVisibility);
  for (const StringRef Kind : {"target-cpu", "target-features"})
    Empty->addFnAttr(Kind, Kernel.getFnAttribute(Kind).getValueAsString());
  Empty->addFnAttr("amdgpu-flat-work-group-size",
                   "1," + std::to_string(abi::PlaceholderThreads));
  B.SetInsertPoint(BasicBlock::Create(Kernel.getContext(), "", Empty));
  B.CreateRetVoid();
}

void addPlaceholders(Module &M, const Candidates &Others, StringRef Suffix) {
  for (const auto &[Name, Proposed] : Others) {
    Function *Kernel = M.getFunction(Name);
    if (!Kernel || !isKernel(*Kernel))
      continue;
    for (const Candidate &Other : Proposed)
      GpuTarget::modelOf(*Kernel).addPlaceholder(
          *Kernel, variantSymbol(Name, Other.Name, Suffix));
  }
}

} // namespace warpheat
