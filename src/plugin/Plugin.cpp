// Puts the passes into Clang's pipeline.
//
// Clang chooses the counters, so their names, hashes and order are stock. Its
// own lowering of them is skipped on the GPU. Front-end counters are marked at
// the start of the pipeline; IR counters have no extension point between their
// insertion and lowering, so they are marked from a callback on that pass.
//
// Variants are made between inlining and the last optimizations.

#include "plugin/OpenMp.h"
#include "plugin/count/EmitManifest.h"
#include "plugin/count/InlineRegions.h"
#include "plugin/count/MarkCounters.h"
#include "plugin/count/MoveMappings.h"
#include "plugin/count/RemapOpenMp.h"
#include "plugin/count/UniqueNames.h"
#include "plugin/host/CpuStubs.h"
#include "plugin/host/HostHooks.h"
#include "plugin/use/DivergentBranches.h"
#include "plugin/use/StaleProfile.h"
#include "plugin/variants/BuildVariants.h"
#include "plugin/variants/NvccSymbols.h"
#include "plugin/variants/Weighted.h"

#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Instrumentation/CGProfile.h"
#include "llvm/Transforms/Instrumentation/InstrProfiling.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"

using namespace llvm;
using namespace warpheat;

static cl::opt<std::string>
    CountTarget("warpheat-count",
                cl::desc("Lower device counters, for the target of this name"));
static cl::opt<CounterUpdate> Update(
    "warpheat-counter-update", cl::desc("How device code updates counters"),
    cl::values(clEnumValN(CounterUpdate::Registers, "registers", "Default"),
               clEnumValN(CounterUpdate::WarpAtomics, "warp-atomics", ""),
               clEnumValN(CounterUpdate::ThreadAtomics, "thread-atomics", "")));
static cl::opt<bool> CountLines("warpheat-lines",
                                cl::desc("Count source lines too"));
static cl::opt<bool>
    CountDivergence("warpheat-divergence",
                    cl::desc("Count the warps that branches split"));
static cl::opt<bool>
    UniqueNames("warpheat-unique-names",
                cl::desc("Name front-end counters after their files too"));
static cl::opt<std::string>
    OpenMpSymbol("warpheat-openmp-symbol",
                 cl::desc("Define this variable, to point to the manifest"));
static cl::opt<bool>
    OwnDeviceRuntime("warpheat-device-runtime",
                     cl::desc("OpenMP will be linked with Warpheat's"));
static cl::list<std::string>
    SystemFolders("warpheat-system",
                  cl::desc("Leave this folder out of those two"));
static cl::opt<std::string> DivergentFile(
    "warpheat-divergent",
    cl::desc("Even out the weights of the branches in this file"));
static cl::opt<std::string>
    RawPattern("warpheat-raw-file",
               cl::desc("Add the host runtime, with this default file name"));
static cl::opt<std::string>
    MappingFile("warpheat-save-mappings",
                cl::desc("Move device coverage mappings to this file"));
static cl::list<std::string>
    MappingFiles("warpheat-embed-mappings",
                 cl::desc("Put such a file in the host's object"));
static cl::opt<std::string> CpuLibrary(
    "warpheat-cpu-library",
    cl::desc("Run kernels on the CPU device, which is this library"));
static cl::opt<std::string>
    CpuTarget("warpheat-cpu-target",
              cl::desc("The target that those kernels were compiled for"));
static cl::opt<std::string> UsedProfile(
    "warpheat-used-profile",
    cl::desc("Report the functions that this profile does not fit"));
static cl::opt<bool>
    NoCallGraph("warpheat-no-call-graph",
                cl::desc("Leave the call graph's profile to the device link"));
static cl::opt<std::string> KernelsFile(
    "warpheat-save-kernels",
    cl::desc("Tell the host compile of the kernels' variants, or else of their "
             "fields, in this file"));
static cl::list<std::string> KernelsFiles("warpheat-kernels",
                                          cl::desc("Read such a file"));
static cl::opt<bool> Dispatch("warpheat-dispatch",
                              cl::desc("Add the host runtime, for variants"));
static cl::opt<std::string>
    CandidatesFile("warpheat-candidates",
                   cl::desc("Build the candidates in this file"));
static cl::opt<std::string> VariantSuffix("warpheat-variant-suffix",
                                          cl::desc("End their symbols so"));
static cl::list<std::string> Placeholders(
    "warpheat-placeholders",
    cl::desc("SUFFIX,FILE: the candidates that another target builds"));
static cl::opt<std::string>
    NvccSymbols("warpheat-nvcc-symbols",
                cl::desc("Use the names in this file, which are nvcc's"));
static cl::opt<bool> Trains("warpheat-trains",
                            cl::desc("Add the host runtime, for counters"));
static cl::opt<bool> Relocatable("warpheat-relocatable",
                                 cl::desc("A device link will follow"));
static cl::opt<std::string>
    SaveWeighted("warpheat-save-weighted",
                 cl::desc("Move the code, once inlined, to this file"));
static cl::opt<std::string>
    WeightedFile("warpheat-weighted",
                 cl::desc("Take branch weights from such a file"));

namespace {

/// Runs at every optimization level, and reports a failure as a compiler error.
class WarpheatPass : public PassInfoMixin<WarpheatPass> {
public:
  using Body = std::function<Error(Module &, ModuleAnalysisManager &)>;
  explicit WarpheatPass(Body Run) : Run(std::move(Run)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    if (Error Failure = Run(M, MAM))
      M.getContext().emitError("warpheat: " + M.getSourceFileName() + ": " +
                               toString(std::move(Failure)));
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

private:
  Body Run;
};

} // namespace

/// No analysis is cached after these passes, so \p Action may change the IR.
template <typename Pass>
static void runAfter(PassBuilder &Passes,
                     std::function<void(Module &)> Action) {
  Passes.getPassInstrumentationCallbacks()->registerAfterPassCallback(
      [Action = std::move(Action)](StringRef Name, const Any &Unit,
                                   const PreservedAnalyses &) {
        if (Name == Pass::name())
          Action(*const_cast<Module *>(any_cast<const Module *>(Unit)));
      });
}

template <typename Pass> static void skip(PassBuilder &Passes) {
  Passes.getPassInstrumentationCallbacks()
      ->registerShouldRunOptionalPassCallback(
          [](StringRef Name, const Any &) { return Name != Pass::name(); });
}

static void addAtStart(PassBuilder &Passes, WarpheatPass::Body Run) {
  Passes.registerPipelineStartEPCallback(
      [Run = std::move(Run)](ModulePassManager &Pipeline, OptimizationLevel) {
        Pipeline.addPass(WarpheatPass(Run));
      });
}

static void addAfterInlining(PassBuilder &Passes, WarpheatPass::Body Run) {
  Passes.registerOptimizerEarlyEPCallback(
      [Run = std::move(Run)](ModulePassManager &Pipeline, OptimizationLevel,
                             ThinOrFullLTOPhase) {
        Pipeline.addPass(WarpheatPass(Run));
      });
}

static FunctionPassManager simplification(PassBuilder &Passes) {
  return Passes.buildFunctionSimplificationPipeline(OptimizationLevel::O3,
                                                    ThinOrFullLTOPhase::None);
}

static void addCounting(PassBuilder &Passes) {
  auto Layout = std::make_shared<CounterLayout>();
  auto Mark = [Layout](Module &M) {
    if (const GpuTarget *Target = gpuTargetOf(M))
      markCounters(M, *Target, Update, *Layout,
                   {CountLines, CountDivergence, SystemFolders});
  };
  auto Lower = [Layout, &Passes](Module &M,
                                 ModuleAnalysisManager &MAM) -> Error {
    if (Layout->Functions.empty())
      return Error::success();
    auto &FAM =
        MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    if (OwnDeviceRuntime && Update != CounterUpdate::ThreadAtomics) {
      FunctionPassManager Simplify = simplification(Passes);
      inlineRegions(M, Simplify, FAM);
    }
    const GpuTarget &Gpu = *gpuTargetOf(M);
    const CounterTable Table = lowerCounters(M, Gpu, Update, *Layout, FAM);
    return emitManifest(M, Gpu, CountTarget, *Layout, Table);
  };

  addAtStart(Passes, [=](Module &M, ModuleAnalysisManager &) -> Error {
    for (Function &F : M)
      countEntryAfterInit(F);
    Mark(M);
    if (MappingFile.empty())
      return Error::success();
    return saveMappings(M, CountTarget, *Layout, MappingFile);
  });
  runAfter<PGOInstrumentationGen>(Passes, Mark);
  skip<InstrProfilingLoweringPass>(Passes);
  addAfterInlining(Passes, Lower);
}

static Error addVariants(Module &M, ModuleAnalysisManager &MAM,
                         FunctionPassManager Simplify) {
  VariantJob Job = {.Suffix = VariantSuffix,
                    .Relocatable = Relocatable,
                    .Simplify = &Simplify};
  if (Error Failure = readCandidates(CandidatesFile).moveInto(Job.Wanted))
    return Failure;
  std::unique_ptr<Module> Weighted;
  if (!WeightedFile.empty())
    if (Error Failure =
            loadWeighted(WeightedFile, M.getContext()).moveInto(Weighted))
      return Failure;
  Job.Weighted = Weighted.get();
  const BuiltKernels Built = buildVariants(
      M, *gpuTargetOf(M), Job,
      MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
  // Imported code may take an address that nothing took before.
  if (Weighted)
    RecomputeGlobalsAAPass().run(M, MAM);
  return writeBuiltKernels(KernelsFile, Built);
}

static Error adoptNames(Module &M, ModuleAnalysisManager & /*MAM*/) {
  Expected<std::string> Symbols = readFile(NvccSymbols);
  if (Symbols)
    adoptNvccSymbols(M, *Symbols, *gpuTargetOf(M));
  return Symbols.takeError();
}

static void addKernelsPass(PassBuilder &Passes) {
  if (!NvccSymbols.empty())
    addAtStart(Passes, adoptNames);
  addAfterInlining(Passes, [&Passes](Module &M, ModuleAnalysisManager &MAM) {
    if (CandidatesFile.empty())
      return writeBuiltKernels(KernelsFile, listFields(M, *gpuTargetOf(M)));
    return addVariants(M, MAM, simplification(Passes));
  });
}

static Error addOthersVariants(Module &M, ModuleAnalysisManager & /*MAM*/) {
  for (const StringRef Other : Placeholders) {
    const auto [Suffix, Path] = Other.split(',');
    Expected<Candidates> Wanted = readCandidates(Path);
    if (!Wanted)
      return Wanted.takeError();
    addPlaceholders(M, *Wanted, Suffix);
  }
  return Error::success();
}

/// Clang's own weights are there at the start, and LLVM's after its pass.
static void addEvening(PassBuilder &Passes) {
  auto Even = [](Module &M) {
    if (Expected<std::string> Places = readFile(DivergentFile))
      evenOutBranches(M, *Places);
    else
      M.getContext().emitError(toString(Places.takeError()));
  };
  if (!UsedProfile.empty())
    return runAfter<PGOInstrumentationUse>(Passes, Even);
  addAtStart(Passes, [=](Module &M, ModuleAnalysisManager &) {
    Even(M);
    return Error::success();
  });
}

/// The host's passes go there, so that its own profile sees none of them.
static void addLast(PassBuilder &Passes, Error (*Run)(Module &)) {
  Passes.registerOptimizerLastEPCallback([Run](ModulePassManager &Pipeline,
                                               OptimizationLevel,
                                               ThinOrFullLTOPhase) {
    Pipeline.addPass(WarpheatPass(
        [Run](Module &M, ModuleAnalysisManager &) { return Run(M); }));
  });
}

static void addPasses(PassBuilder &Passes) {
  if (!OpenMpSymbol.empty())
    addAtStart(Passes, [](Module &M, ModuleAnalysisManager &) {
      addOpenMpSymbol(M, OpenMpSymbol);
      return Error::success();
    });
  if (UniqueNames || !MappingFile.empty())
    addAtStart(Passes, [](Module &M, ModuleAnalysisManager &) {
      return remapOpenMp(M);
    });
  if (UniqueNames)
    addAtStart(Passes, [](Module &M, ModuleAnalysisManager &) {
      makeNamesUnique(M);
      if (!gpuTargetOf(M))
        needProfileRuntime(M);
      return Error::success();
    });
  if (!KernelsFile.empty())
    addKernelsPass(Passes);
  if (!Placeholders.empty())
    addAfterInlining(Passes, addOthersVariants);
  if (!SaveWeighted.empty())
    addAfterInlining(Passes, [](Module &M, ModuleAnalysisManager &) {
      return saveWeighted(M, SaveWeighted);
    });
  if (!CountTarget.empty())
    addCounting(Passes);
  if (!RawPattern.empty() || Trains || Dispatch)
    addLast(Passes, [](Module &M) {
      Expected<BuiltKernels> Kernels = readBuiltKernels(KernelsFiles);
      return Kernels ? addHostHooks(M, Trains || !RawPattern.empty(),
                                    RawPattern, *Kernels)
                     : Kernels.takeError();
    });
  if (!MappingFiles.empty())
    addLast(Passes, [](Module &M) { return embedMappings(M, MappingFiles); });
  if (!CpuLibrary.empty())
    addLast(Passes,
            [](Module &M) { return addCpuStubs(M, CpuLibrary, CpuTarget); });
  if (OwnDeviceRuntime)
    addLast(Passes, [](Module &M) -> Error {
      separateNestedCalls(M);
      return Error::success();
    });
  if (NoCallGraph)
    skip<CGProfilePass>(Passes);
  if (!DivergentFile.empty())
    addEvening(Passes);
  if (!UsedProfile.empty())
    runAfter<PGOInstrumentationUse>(
        Passes, [](Module &M) { reportStaleFunctions(M, UsedProfile); });
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Warpheat", WARPHEAT_VERSION, addPasses};
}
