// Puts the passes into Clang's pipeline, and lets opt run them by name.
//
// Clang chooses the counters, so their names, hashes and order are stock. Its
// own lowering of them is skipped on the GPU. Front-end counters are marked at
// the start of the pipeline; IR counters have no extension point between their
// insertion and lowering, so they are marked from a callback on that pass.
//
// Variants are made between inlining and the last optimizations.

#include "passes/NamedPasses.h"
#include "passes/variants/Pins.h"
#include "passes/variants/SizeLimit.h"
#include "plugin/host/CpuStubs.h"
#include "plugin/host/HostHooks.h"
#include "support/JobFiles.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Instrumentation/CGProfile.h"
#include "llvm/Transforms/Instrumentation/InstrProfiling.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"

using namespace llvm;
using namespace warpheat;

namespace {

/// Adds named passes at the extension points of Clang's pipeline.
class ClangPipeline {
public:
  ClangPipeline(const NamedPasses &Passes, PassBuilder &Builder)
      : Passes(Passes), Builder(Builder) {}

  void atStart(StringRef Name) {
    Builder.registerPipelineStartEPCallback(adding(Name));
  }
  void afterInlining(StringRef Name) {
    Builder.registerOptimizerEarlyEPCallback(adding(Name));
  }
  /// Adds a pass at the end. The host's passes go there, so that the host's own
  /// profile does not include the code that they add.
  void last(StringRef Name) {
    Builder.registerOptimizerLastEPCallback(adding(Name));
  }

  /// Runs a pass right after each run of \p Earlier. That pass must leave no
  /// analysis cached, so that the added pass may change the IR. The added pass
  /// must use no analysis itself.
  template <typename Earlier> void after(StringRef Name) {
    Builder.getPassInstrumentationCallbacks()->registerAfterPassCallback(
        [Added = WarpheatPass(Passes.at(Name))](
            StringRef Finished, const Any &IR, const PreservedAnalyses &) {
          if (Finished != Earlier::name())
            return;
          ModuleAnalysisManager None;
          Added.run(*const_cast<Module *>(any_cast<const Module *>(IR)), None);
        });
  }

  template <typename Pass> void amongPeepholes() {
    Builder.registerPeepholeEPCallback(
        [](FunctionPassManager &Pipeline, OptimizationLevel) {
          Pipeline.addPass(Pass());
        });
  }

  template <typename Skipped> void skip() {
    Builder.getPassInstrumentationCallbacks()
        ->registerShouldRunOptionalPassCallback(
            [](StringRef Name, const Any &) {
              return Name != Skipped::name();
            });
  }

private:
  struct Adder {
    WarpheatPass::Body Run;

    void operator()(ModulePassManager &Pipeline,
                    const auto &.../*Level*/) const {
      Pipeline.addPass(WarpheatPass(Run));
    }
  };
  Adder adding(StringRef Name) const { return {Passes.at(Name)}; }

  const NamedPasses &Passes;
  PassBuilder &Builder;
};

} // namespace

static void addHostPasses(NamedPasses &Passes, const CompileJob &Job) {
  Passes["add-host-hooks"] = [&](Module &M, ModuleAnalysisManager &) {
    Expected<BuiltKernels> Kernels = readBuiltKernels(Job.DeviceKernelsFiles);
    return Kernels ? addHostHooks(M, Job.Runtime == HostRuntime::Trains,
                                  Job.RawPattern, *Kernels)
                   : Kernels.takeError();
  };
  Passes["add-cpu-stubs"] = [&](Module &M, ModuleAnalysisManager &) {
    return addCpuStubs(M, Job.CpuLibrary, Job.Target);
  };
  Passes["add-nvcc-stubs"] = [](Module &M, ModuleAnalysisManager &) {
    return addNvccStubs(M);
  };
  Passes["catch-signals"] = [](Module &M, ModuleAnalysisManager &) {
    return catchSignals(M);
  };
}

static void addCounting(ClangPipeline &Clang, const CompileJob &Job) {
  Clang.atStart("count-entry-after-init");
  Clang.atStart("mark-counters");
  if (Job.SaveMappings)
    Clang.atStart("save-mappings");
  Clang.after<PGOInstrumentationGen>("mark-counters");
  Clang.skip<InstrProfilingLoweringPass>();
  if (Job.OwnDeviceRuntime && Job.Update != CounterUpdate::ThreadAtomics)
    Clang.afterInlining("inline-regions");
  Clang.afterInlining("lower-counters");
}

static void addProfileUse(ClangPipeline &Clang, const CompileJob &Job) {
  if (Job.NoCallGraph)
    Clang.skip<CGProfilePass>();
  // Front-end weights exist at the start, and IR weights only after LLVM's
  // pass.
  if (!Job.DivergentBranches.empty() && !Job.UsedProfile)
    Clang.atStart("even-out-branches");
  else if (!Job.DivergentBranches.empty())
    Clang.after<PGOInstrumentationUse>("even-out-branches");
  if (Job.UsedProfile)
    Clang.after<PGOInstrumentationUse>("report-stale");
}

static void addVariants(ClangPipeline &Clang, const CompileJob &Job) {
  const bool Builds = Job.Kernels == KernelWork::BuildVariants;
  const bool IsWeighted = Job.Kernels == KernelWork::SaveWeighted;
  if (Builds || Job.Kernels == KernelWork::ListFields)
    Clang.afterInlining(Builds ? "build-variants" : "list-fields");
  if (!Job.OtherSuffixes.empty())
    Clang.afterInlining("add-placeholders");
  if (Builds || IsWeighted)
    Clang.amongPeepholes<ReleasePins>();
  if (Builds)
    Clang.last("finish-variants");
  if (!IsWeighted)
    return;
  // IR counts fit only the code that was instrumented, so they are applied
  // first.
  if (!Job.UsedProfile)
    Clang.atStart("protect-from-inlining");
  else
    Clang.after<PGOInstrumentationUse>("protect-from-inlining");
  Clang.afterInlining("move-weighted");
}

static void addToClang(ClangPipeline Clang, const CompileJob &Job) {
  if (Job.OpenMpSymbol)
    Clang.atStart("add-openmp-symbol");
  if (Job.UniqueNames || Job.SaveMappings)
    Clang.atStart("remap-openmp");
  if (Job.UniqueNames) {
    Clang.atStart("remap-miscounted");
    Clang.atStart("unique-names");
  }
  addVariants(Clang, Job);
  if (Job.Counts)
    addCounting(Clang, Job);
  if (Job.Runtime != HostRuntime::None)
    Clang.last("add-host-hooks");
  if (!Job.EmbedMappings.empty())
    Clang.last("embed-mappings");
  if (Job.Stubs == CpuStubs::Clang)
    Clang.last("add-cpu-stubs");
  if (Job.Stubs == CpuStubs::Nvcc)
    Clang.last("add-nvcc-stubs");
  if (Job.CatchesSignals)
    Clang.last("catch-signals");
  if (Job.OwnDeviceRuntime)
    Clang.last("separate-nested-calls");
  addProfileUse(Clang, Job);
}

static cl::opt<std::string>
    JobPath("warpheat-job",
            cl::desc("The job file with Warpheat's settings for this compile; "
                     "see passes/CompileJob.h"));

static CompileJob readJob() {
  CompileJob Job;
  if (JobPath.getNumOccurrences() != 0)
    ExitOnError("warpheat: ")(readJobFile(JobPath, Job));
  return Job;
}

static void registerPasses(PassBuilder &Builder) {
  // The job is read only once, since the file may be a pipe, and Clang may
  // build more than one pipeline.
  static const CompileJob Job = readJob();
  NamedPasses Passes = namedPasses(Job, Builder);
  addHostPasses(Passes, Job);
  SizeLimit::enforce(*Builder.getPassInstrumentationCallbacks());
  addToClang({Passes, Builder}, Job);
  registerPassNames(std::move(Passes), Builder);
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Warpheat", WARPHEAT_VERSION,
          registerPasses};
}
