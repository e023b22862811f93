#include "passes/NamedPasses.h"

#include "passes/count/EmitManifest.h"
#include "passes/count/MarkCounters.h"
#include "passes/count/MoveMappings.h"
#include "passes/count/RemapMiscounted.h"
#include "passes/count/UniqueNames.h"
#include "passes/openmp/InlineRegions.h"
#include "passes/openmp/OpenMp.h"
#include "passes/openmp/RemapOpenMp.h"
#include "passes/target/GenericAddresses.h"
#include "passes/target/LoopAlignment.h"
#include "passes/target/PackedLoads.h"
#include "passes/target/PtxDivisions.h"
#include "passes/use/DivergentBranches.h"
#include "passes/use/StaleProfile.h"
#include "passes/variants/BuildVariants.h"
#include "passes/variants/HardwareMeaning.h"
#include "passes/variants/Pins.h"
#include "passes/variants/Weighted.h"
#include "support/Messages.h"

#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace warpheat {

using Body = WarpheatPass::Body;

PreservedAnalyses WarpheatPass::run(Module &M,
                                    ModuleAnalysisManager &MAM) const {
  if (Error Failure = Run(M, MAM))
    M.getContext().emitError("warpheat: " + M.getSourceFileName() + ": " +
                             toString(std::move(Failure)));
  return PreservedAnalyses::none();
}

/// Wraps a function that cannot fail and needs no analysis as a pass.
static Body infallible(std::function<void(Module &)> Run) {
  return [Run = std::move(Run)](Module &M, ModuleAnalysisManager &) {
    Run(M);
    return Error::success();
  };
}

/// Wraps a function that works only on device code as a pass.
static Body onDevice(
    std::function<Error(Module &, const GpuTarget &, ModuleAnalysisManager &)>
        Run) {
  return [Run = std::move(Run)](Module &M, ModuleAnalysisManager &MAM) {
    const GpuTarget *Target = gpuTargetOf(M);
    return Target ? Run(M, *Target, MAM)
                  : createStringError("this pass needs device code");
  };
}

static FunctionAnalysisManager &functionAnalyses(Module &M,
                                                 ModuleAnalysisManager &MAM) {
  return MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

static FunctionPassManager simplification(PassBuilder &Builder) {
  return Builder.buildFunctionSimplificationPipeline(OptimizationLevel::O3,
                                                     ThinOrFullLTOPhase::None);
}

static void addCountingPasses(NamedPasses &Passes, const CompileJob &Job,
                              PassBuilder &Builder) {
  // Marking fills the layout, and the later passes read it.
  auto Layout = std::make_shared<CounterLayout>();
  Passes["unique-names"] = infallible([&](Module &M) {
    makeNamesUnique(M);
    if (!gpuTargetOf(M))
      requireProfileRuntime(M, Job.RawPattern);
  });
  Passes["remap-miscounted"] = [](Module &M, ModuleAnalysisManager &) {
    return remapMiscounted(M);
  };
  Passes["mark-counters"] = infallible([&, Layout](Module &M) {
    if (const GpuTarget *Target = gpuTargetOf(M))
      markCounters(M, *Target, Job.Update, *Layout,
                   {Job.CountLines, Job.CountDivergence, Job.SystemFolders});
  });
  Passes["save-mappings"] = [&, Layout](Module &M, ModuleAnalysisManager &) {
    return saveMappings(M, Job.Target, *Layout, Job.SaveMappings.value_or(""));
  };
  Passes["embed-mappings"] = [&](Module &M, ModuleAnalysisManager &) {
    return embedMappings(M, Job.EmbedMappings);
  };
  Passes["inline-regions"] = [&, Layout](Module &M,
                                         ModuleAnalysisManager &MAM) {
    if (!Layout->Functions.empty()) {
      FunctionPassManager Simplify = simplification(Builder);
      inlineRegions(M, Simplify, functionAnalyses(M, MAM));
    }
    return Error::success();
  };
  Passes["lower-counters"] =
      onDevice([&, Layout](Module &M, const GpuTarget &Target,
                           ModuleAnalysisManager &MAM) -> Error {
        if (Layout->Functions.empty())
          return Error::success();
        const CounterTable Table = lowerCounters(M, Target, Job.Update, *Layout,
                                                 functionAnalyses(M, MAM));
        return emitManifest(M, Target, Job.Target, *Layout, Table);
      });
}

static void addOpenMpPasses(NamedPasses &Passes, const CompileJob &Job) {
  Passes["add-openmp-symbol"] = infallible(
      [&](Module &M) { addOpenMpSymbol(M, Job.OpenMpSymbol.value_or("")); });
  Passes["remap-openmp"] = [](Module &M, ModuleAnalysisManager &) {
    return remapOpenMp(M);
  };
  Passes["count-entry-after-init"] =
      infallible([](Module &M) { for_each(M, countEntryAfterInit); });
  Passes["separate-nested-calls"] = infallible(separateNestedCalls);
}

static void addProfilePasses(NamedPasses &Passes, const CompileJob &Job) {
  Passes["even-out-branches"] =
      infallible([&](Module &M) { evenOutBranches(M, Job.DivergentBranches); });
  Passes["report-stale"] = infallible([&](Module &M) {
    reportStaleFunctions(M, Job.UsedProfile.value_or(""));
  });
}

static Error addVariants(Module &M, const GpuTarget &Target,
                         const CompileJob &Job, ModuleAnalysisManager &MAM,
                         FunctionPassManager Simplify) {
  VariantJob Variants = {.Suffix = Job.VariantSuffix,
                         .Relocatable = Job.Relocatable,
                         .Simplify = &Simplify};
  if (Error Failure =
          readCandidates(Job.CandidatesFile).moveInto(Variants.Proposals))
    return Failure;
  std::unique_ptr<Module> Weighted;
  if (Job.WeightedFile)
    if (Error Failure =
            loadWeighted(*Job.WeightedFile, M.getContext()).moveInto(Weighted))
      return Failure;
  Variants.Weighted = Weighted.get();
  const BuiltKernels Built =
      buildVariants(M, Target, Variants, functionAnalyses(M, MAM));
  for (const auto &[Name, Kernel] : Built)
    for (const BuiltVariant &Variant : Kernel.Variants)
      if (Variant.Chosen && !Variant.Declined.empty())
        say("{0}: {1} loses its variant {2}, because {3}; run `warpheat "
            "optimize` again",
            M.getSourceFileName(), readableName(Name), Variant.Name,
            Variant.Declined);
  // Imported code may take an address that nothing took before.
  if (Weighted)
    RecomputeGlobalsAAPass().run(M, MAM);
  return writeBuiltKernels(Job.KernelsFile, Built);
}

static Error addOtherTargets(Module &M, const CompileJob &Job) {
  for (const auto &[Suffix, Path] :
       zip(Job.OtherSuffixes, Job.OtherCandidatesFiles)) {
    Expected<Candidates> ToBuild = readCandidates(Path);
    if (!ToBuild)
      return ToBuild.takeError();
    addPlaceholders(M, *ToBuild, Suffix);
  }
  return Error::success();
}

static void addVariantPasses(NamedPasses &Passes, const CompileJob &Job,
                             PassBuilder &Builder) {
  Passes["list-fields"] = onDevice(
      [&](Module &M, const GpuTarget &Target, ModuleAnalysisManager &) {
        return writeBuiltKernels(Job.KernelsFile, listFields(M, Target));
      });
  Passes["build-variants"] = onDevice(
      [&](Module &M, const GpuTarget &Target, ModuleAnalysisManager &MAM) {
        return addVariants(M, Target, Job, MAM, simplification(Builder));
      });
  Passes["add-placeholders"] = [&](Module &M, ModuleAnalysisManager &) {
    return addOtherTargets(M, Job);
  };
  Passes["move-weighted"] = [&](Module &M, ModuleAnalysisManager &) {
    return saveWeighted(M, Job.WeightedFile.value_or(""));
  };
}

/// Runs a function pass as a module pass.
template <typename Pass>
static Error onFunctions(Module &M, ModuleAnalysisManager &MAM) {
  createModuleToFunctionPassAdaptor(Pass()).run(M, MAM);
  return Error::success();
}

static Body onDeviceFunctions(void (*Run)(Function &, const GpuTarget &)) {
  return onDevice(
      [Run](Module &M, const GpuTarget &Target, ModuleAnalysisManager &) {
        for (Function &F : M)
          if (!F.isDeclaration())
            Run(F, Target);
        return Error::success();
      });
}

static void addHardwareMeaningPasses(NamedPasses &Passes) {
  Passes["hardware-meaning"] = onDeviceFunctions(giveHardwareMeaning);
  Passes["protect-from-inlining"] = onDeviceFunctions(protectFromInlining);
  Passes["release-pins"] = onFunctions<ReleasePins>;
  Passes["finish-variants"] =
      onDevice([](Module &M, const GpuTarget &Target, ModuleAnalysisManager &) {
        finishVariants(M, Target);
        return Error::success();
      });
}

static void addLiftedCodePasses(NamedPasses &Passes) {
  Passes["expand-ptx-divisions"] = onFunctions<ExpandPtxDivisions>;
  Passes["join-packed-loads"] = onFunctions<JoinPackedLoads>;
  Passes["align-loop-accesses"] = onFunctions<AlignLoopAccesses>;
  Passes["keep-addresses-generic"] = onFunctions<KeepAddressesGeneric>;
}

NamedPasses namedPasses(const CompileJob &Job, PassBuilder &Builder) {
  NamedPasses Passes;
  addCountingPasses(Passes, Job, Builder);
  addOpenMpPasses(Passes, Job);
  addProfilePasses(Passes, Job);
  addVariantPasses(Passes, Job, Builder);
  addHardwareMeaningPasses(Passes);
  addLiftedCodePasses(Passes);
  return Passes;
}

void registerPassNames(NamedPasses Passes, PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [Passes = std::move(Passes)](StringRef Name, ModulePassManager &Pipeline,
                                   ArrayRef<PassBuilder::PipelineElement>) {
        if (!Name.consume_front("warpheat-") || !Passes.contains(Name))
          return false;
        Pipeline.addPass(WarpheatPass(Passes.at(Name)));
        return true;
      });
}

} // namespace warpheat
