#include "passes/variants/BuildVariants.h"

#include "abi/Amdgpu.h"
#include "passes/openmp/OpenMp.h"
#include "passes/openmp/Regions.h"
#include "passes/variants/CopyKernel.h"
#include "passes/variants/HardwareMeaning.h"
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

/// Of all of one kernel's variants: about a minute of ptxas.
static constexpr size_t InstructionBudget = 150000;
static constexpr uint64_t MaxArgumentBytes = 4096;
static constexpr unsigned RegistersPerBlock = 65536;

bool isKernel(const Function &F) {
  if (isOpenMpDevice(*F.getParent()))
    return isRegionKernel(F);
  return F.hasKernelCallingConv() && !F.isDeclaration();
}

static Error checkCopyable(Function &Kernel, const GpuTarget &Target) {
  uint64_t Bytes = 0;
  for (const Argument &Given : Kernel.args()) {
    Type *Own = Given.hasPointeeInMemoryValueAttr()
                    ? Given.getPointeeInMemoryValueType()
                    : Given.getType();
    Bytes =
        alignTo(Bytes, std::max(Given.getParamAlign().valueOrOne(),
                                Kernel.getDataLayout().getABITypeAlign(Own))) +
        Kernel.getDataLayout().getTypeAllocSize(Own);
  }
  if (Kernel.hasOptNone())
    return decline("it is not optimized; build with -O2 or -O3");
  // Clang writes a limit on teams as one on clusters.
  if (Target.runsInClusters(Kernel) && !isRegionKernel(Kernel))
    return decline("it runs in clusters");
  if (Cooperation::of(Kernel, Target).ManagesRegisters)
    return decline("it manages its own registers, with wgmma or setmaxnreg");
  if (Kernel.arg_size() > abi::MaxArguments ||
      alignTo(Bytes, 4) + 4 > MaxArgumentBytes)
    return decline("it has no room for another argument");
  return Error::success();
}

/// Makes the variant of the candidate with this name wrong, so that tests can
/// show that `optimize` notices.
static constexpr char MiscompileVariable[] = "WARPHEAT_DEBUG_MISCOMPILE";

/// Removes the last write to memory other than the stack. For an OpenMP region
/// that is in the function which the runtime is given, and which was copied.
static bool miscompile(Function &Body) {
  for (BasicBlock &Block : reverse(Body))
    for (Instruction &Next : reverse(Block)) {
      const auto *Store = dyn_cast<StoreInst>(&Next);
      if (Store ? !isa<AllocaInst>(
                      getUnderlyingObject(Store->getPointerOperand()))
                : isa<AtomicRMWInst>(Next) && Next.use_empty()) {
        Next.eraseFromParent();
        return true;
      }
      if (const auto *Call = dyn_cast<CallBase>(&Next))
        for (Value *Given : Call->args())
          if (auto *Outlined = dyn_cast<Function>(Given);
              Outlined && Outlined->hasOneUse() && miscompile(*Outlined))
            return true;
    }
  return false;
}

namespace {

/// Builds the variants of one kernel.
class Builder {
public:
  Builder(Function &Kernel, const KernelEffects &Effects,
          const GpuTarget &Target, const VariantJob &Job,
          FunctionAnalysisManager &FAM)
      : Kernel(Kernel), Effects(Effects), Target(Target), Job(Job), FAM(FAM) {}

  BuiltVariant build(const Candidate &Wanted);

private:
  bool isLifted() const { return Kernel.hasFnAttribute(LiftedAttribute); }
  Expected<Function &> sourceFor(const Candidate &Wanted);
  Error useCounts(Draft &Variant);
  Error add(const Candidate &Wanted, BuiltVariant &Built);
  Error make(Draft &Variant);
  Error specialize(Draft &Variant);
  Error splitArrays(Function &Body);
  Error transform(Draft &Variant);
  Error limit(Draft &Variant, const Cooperation &Threads) const;
  void simplify(Function &Body);
  void fold(Function &Body);
  void explain(const BuiltVariant &Built) const;

  Function &Kernel;
  const KernelEffects &Effects;
  const GpuTarget &Target;
  const VariantJob &Job;
  FunctionAnalysisManager &FAM;
  /// Once it has been asked for.
  std::optional<Function *> Weighted;
  size_t Spent = 0;
  unsigned NumBuilt = 0;
};

} // namespace

Expected<Function &> Builder::sourceFor(const Candidate &Wanted) {
  if (!Wanted.needsCounts() || isRegionKernel(Kernel) || isLifted())
    return Kernel;
  Function *Counted =
      Job.Weighted ? Job.Weighted->getFunction(Kernel.getName()) : nullptr;
  if (!Counted || !Counted->getEntryCount() ||
      Counted->getFunctionType() != Kernel.getFunctionType())
    return decline("the profile has no counts that fit it");
  if (!Wanted.Weights)
    return Kernel;
  if (!Weighted)
    Weighted = importKernel(*Counted, *Kernel.getParent(), Target);
  if (!*Weighted)
    return decline("branch weights change the variables that it uses");
  return **Weighted;
}

void Builder::simplify(Function &Body) {
  FAM.invalidate(Body, PreservedAnalyses::none());
  keepRepeatedCopies(Body, FAM);
  Job.Simplify->run(Body, FAM);
}

/// Works out what follows from new constants.
void Builder::fold(Function &Body) {
  simplify(Body);
  if (fixTripCounts(Body, FAM))
    simplify(Body);
}

Error Builder::limit(Draft &Variant, const Cooperation &Threads) const {
  const Candidate &Wanted = Variant.Wanted;
  const unsigned Size =
      Wanted.Threads != 0 ? Wanted.Threads : Variant.threadsPerBlock();
  if (Job.Relocatable && Threads.HasCalls) {
    if (Wanted.Registers != 0)
      return decline("the device link decides what its callees need");
    return Error::success();
  }
  if (Wanted.Registers * Size > RegistersPerBlock)
    return decline("its block has no room for that many registers");
  Target.limit(Variant.Body, Size, Wanted.Registers);
  if (Wanted.Deep)
    Target.disregardOccupancy(Variant.Body);
  return Error::success();
}

static bool hasBranches(const Function &Body) {
  return any_of(Body, [](const BasicBlock &Block) {
    return hasBranchWeightMD(*Block.getTerminator());
  });
}

Error Builder::useCounts(Draft &Variant) {
  const Candidate &Wanted = Variant.Wanted;
  if (!isLifted())
    return Wanted.PromoteCalls ? promoteCalls(Variant, *Job.Weighted)
                               : Error::success();
  if (Wanted.CountsEvery != 0)
    return countSites(Variant);
  return Wanted.needsCounts() ? useSiteCounts(Variant) : Error::success();
}

/// Takes the steps that decide what code one thread runs.
Error Builder::specialize(Draft &Variant) {
  const Candidate &Wanted = Variant.Wanted;
  giveHardwareMeaning(Variant.Body, Target);
  if (Error Declined = useCounts(Variant))
    return Declined;
  if (Wanted.Inline)
    if (Error Declined = inlineCalls(Variant))
      return Declined;
  if (Error Declined = checkAssembly(Variant.Body, Target))
    return Declined;
  keepLoadsAfterWait(Variant.Body, Target);
  Variant.Added = findDistances(Variant.Body, Variant.fields(), Target);
  if (Error Declined = assumeValues(Variant))
    return Declined;
  // What follows sees only the code that those values leave.
  fold(Variant.Body);
  if (Wanted.Flatten) {
    if (Error Declined = flattenLoops(Variant, FAM))
      return Declined;
    simplify(Variant.Body);
  }
  if (Wanted.Weights && !hasBranches(Variant.Body))
    return decline("it has no branch to weigh");
  return Error::success();
}

Error Builder::splitArrays(Function &Body) {
  if (!splitLocalArrays(Body, FAM))
    return decline("it has no local array with elements to take out");
  simplify(Body);
  return Error::success();
}

/// True if the variant's frame may grow, while the stack's depth is unknown.
static bool mayOverflowStack(const Draft &Variant, const Cooperation &Threads) {
  const Candidate &Wanted = Variant.Wanted;
  if (Threads.MayRecurse &&
      (Wanted.Work * Wanted.Blocks != 1 || Wanted.Registers != 0))
    return true;
  // The arms for settings may not be able to share all of their local arrays,
  // and elements that leave an array may be spilled beside it.
  return (Wanted.Memory != NoMemory || Wanted.SplitArrays) &&
         (Threads.MayRecurse || Threads.CallsThroughPointer ||
          (Threads.HasCalls && Variant.Relocatable)) &&
         any_of(instructions(Variant.Body), IsaPred<AllocaInst>);
}

Error Builder::transform(Draft &Variant) {
  const SizeLimit Size(Variant.Body);
  if (Error Declined = specialize(Variant))
    return Declined;
  const Candidate &Wanted = Variant.Wanted;
  Cooperation Threads = Cooperation::of(Variant.Body, Target);
  Threads.MayWait |= Effects.MayWait;
  if (Error Declined = separateBuffers(Variant, Threads, FAM))
    return Declined;
  const bool Reshapes = Wanted.Threads != 0 || Wanted.Blocks != 1;
  if (Reshapes && Threads.KeepsWarps.empty() && mayExchangeValues(Variant, FAM))
    Threads.KeepsWarps = "a thread may read what another writes";
  if (mayOverflowStack(Variant, Threads))
    return decline("it may recurse, and so has no stack to spare");
  // What has been found so far holds for each arm that this makes.
  if (Wanted.Memory != NoMemory)
    if (Error Declined = assumeMemory(Variant, [&] { fold(Variant.Body); }))
      return Declined;
  if (Wanted.Unroll)
    if (Error Declined = unrollLoops(Variant, FAM))
      return Declined;
  if (Reshapes)
    if (Error Declined =
            (Wanted.Blocks != 1 ? mergeBlocks : reshape)(Variant, Threads))
      return Declined;
  if (Error Declined = limit(Variant, Threads))
    return Declined;
  simplify(Variant.Body);
  if (Size.isExceeded())
    return decline("it would grow too large");
  return Wanted.SplitArrays ? splitArrays(Variant.Body) : Error::success();
}

/// Turns the copy of the kernel into the variant, or into its twin.
Error Builder::make(Draft &Variant) {
  const Candidate &Wanted = Variant.Wanted;
  // The twins of lifted code are made later, from PTX.
  const bool IsTwin = Wanted.Twin && !isLifted();
  if (IsTwin)
    dropFastMath(Variant.Body);
  if (!Wanted.isReference())
    if (Error Declined = isRegionKernel(Kernel)
                             ? specializeRegion(Variant, Job, FAM)
                             : transform(Variant))
      return Declined;
  if (sys::Process::GetEnv(MiscompileVariable) == Wanted.Name)
    miscompile(Variant.Body);
  if (IsTwin)
    fixRounding(Variant.Body, Effects.SumsFloats);
  FAM.invalidate(Variant.Body, PreservedAnalyses::none());
  return Error::success();
}

Error Builder::add(const Candidate &Wanted, BuiltVariant &Built) {
  if (Error Declined = checkCopyable(Kernel, Target))
    return Declined;
  // Only libomptarget knows how many of a region's teams run at once.
  if (Effects.MayWait && isRegionKernel(Kernel))
    return decline("its teams may wait for each other");
  if (Spent > InstructionBudget && !Wanted.Chosen && !Wanted.Twin)
    return decline("it is too large for more candidates");
  Expected<Function &> Source = sourceFor(Wanted);
  if (!Source)
    return Source.takeError();

  const std::string Symbol =
      variantSymbol(Kernel.getName(), Wanted.Name, Job.Suffix);
  const bool IsRegion = isRegionKernel(Kernel);
  Function &Body = IsRegion ? copyRegion(Kernel, Symbol)
                            : copyKernel(*Source, Symbol, Target);
  Draft Variant = {Body, Wanted, Target, Built, Job.Relocatable};
  if (Error Declined = make(Variant)) {
    FAM.clear(Body, Body.getName());
    Body.eraseFromParent();
    if (Variant.Counters)
      Variant.Counters->setLinkage(GlobalValue::InternalLinkage);
    return Declined;
  }
  Spent += Body.getInstructionCount();
  if (Target.findsVariantsByName() && !IsRegion)
    Body.setName(Symbol + "_" + guardId(Built));
  Built.Symbol = Body.getName();
  if (Variant.Counters)
    Variant.Counters->setName(Built.Symbol + abi::CountsSuffix);
  Built.Number = ++NumBuilt;
  return Error::success();
}

void Builder::explain(const BuiltVariant &Built) const {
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

BuiltVariant Builder::build(const Candidate &Wanted) {
  BuiltVariant Built = {.Name = Wanted.Name, .Chosen = Wanted.Chosen};
  if (Error Declined = add(Wanted, Built))
    Built = {.Name = Wanted.Name,
             .Chosen = Wanted.Chosen,
             .Declined = toString(std::move(Declined))};
  explain(Built);
  return Built;
}

BuiltKernels buildVariants(Module &M, const GpuTarget &Target,
                           const VariantJob &Job,
                           FunctionAnalysisManager &FAM) {
  BuiltKernels Kernels;
  for (const auto &[Name, Proposed] : Job.Wanted) {
    Function *Kernel = M.getFunction(Name);
    if (!Kernel || !isKernel(*Kernel))
      continue;
    BuiltKernel &Built = Kernels[Name];
    Built.NumArguments = Kernel->arg_size();
    Built.NamesVariables = Cooperation::of(*Kernel, Target).NamesVariables;
    Built.Effects = findEffects(*Kernel, Target);
    Builder Variants(*Kernel, Built.Effects, Target, Job, FAM);
    for (const Candidate &Wanted : Proposed)
      Built.Variants.push_back(Variants.build(Wanted));
  }
  return Kernels;
}

static void addEmptyKernel(Function &Like, StringRef Symbol) {
  IRBuilder<> B(Like.getContext());
  Function *Empty =
      Function::Create(FunctionType::get(B.getVoidTy(), false),
                       GlobalValue::ExternalLinkage, Symbol, Like.getParent());
  Empty->setCallingConv(Like.getCallingConv());
  Empty->setVisibility(GlobalValue::ProtectedVisibility);
  for (const StringRef Kind : {"target-cpu", "target-features"})
    Empty->addFnAttr(Kind, Like.getFnAttribute(Kind).getValueAsString());
  Empty->addFnAttr("amdgpu-flat-work-group-size",
                   "1," + std::to_string(abi::PlaceholderThreads));
  B.SetInsertPoint(BasicBlock::Create(Like.getContext(), "", Empty));
  B.CreateRetVoid();
}

void addPlaceholders(Module &M, const Candidates &Others, StringRef Suffix) {
  for (const auto &[Name, Proposed] : Others) {
    Function *Kernel = M.getFunction(Name);
    if (!Kernel || !isKernel(*Kernel))
      continue;
    for (const Candidate &Other : Proposed) {
      const std::string Symbol = variantSymbol(Name, Other.Name, Suffix);
      if (!isRegionKernel(*Kernel))
        addEmptyKernel(*Kernel, Symbol);
      else if (!M.getFunction(Symbol))
        copyRegion(*Kernel, Symbol);
    }
  }
}

} // namespace warpheat
