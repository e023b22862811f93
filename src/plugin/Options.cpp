#include "plugin/Options.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace warpheat {

static PluginOptions Given;

const PluginOptions &pluginOptions() { return Given; }

template <typename T> using Flag = cl::opt<T, /*ExternalStorage=*/true>;
using ListFlag = cl::list<std::string, std::vector<std::string>>;

static Flag<std::string>
    CountTarget("warpheat-count", cl::location(Given.CountTarget),
                cl::desc("Lower device counters, for the target of this name"));
static Flag<CounterUpdate> Update(
    "warpheat-counter-update", cl::location(Given.Update),
    cl::desc("How device code updates counters"),
    cl::values(clEnumValN(CounterUpdate::Registers, "registers", "Default"),
               clEnumValN(CounterUpdate::WarpAtomics, "warp-atomics", ""),
               clEnumValN(CounterUpdate::ThreadAtomics, "thread-atomics", "")));
static Flag<bool> CountLines("warpheat-lines", cl::location(Given.CountLines),
                             cl::desc("Count source lines too"));
static Flag<bool>
    CountDivergence("warpheat-divergence", cl::location(Given.CountDivergence),
                    cl::desc("Count the warps that branches split"));
static ListFlag SystemFolders("warpheat-system",
                              cl::location(Given.SystemFolders),
                              cl::desc("Leave this folder out of those two"));
static Flag<bool>
    UniqueNames("warpheat-unique-names", cl::location(Given.UniqueNames),
                cl::desc("Name front-end counters after their files too"));
static Flag<std::string>
    MappingFile("warpheat-save-mappings", cl::location(Given.MappingFile),
                cl::desc("Move device coverage mappings to this file"));
static ListFlag MappingFiles("warpheat-embed-mappings",
                             cl::location(Given.MappingFiles),
                             cl::desc("Put such a file in the host's object"));

static Flag<std::string>
    OpenMpSymbol("warpheat-openmp-symbol", cl::location(Given.OpenMpSymbol),
                 cl::desc("Define this variable, to point to the manifest"));
static Flag<bool>
    OwnDeviceRuntime("warpheat-device-runtime",
                     cl::location(Given.OwnDeviceRuntime),
                     cl::desc("OpenMP will be linked with Warpheat's"));

static Flag<std::string> DivergentFile(
    "warpheat-divergent", cl::location(Given.DivergentFile),
    cl::desc("Even out the weights of the branches in this file"));
static Flag<std::string> UsedProfile(
    "warpheat-used-profile", cl::location(Given.UsedProfile),
    cl::desc("Report the functions that this profile does not fit"));
static Flag<bool>
    NoCallGraph("warpheat-no-call-graph", cl::location(Given.NoCallGraph),
                cl::desc("Leave the call graph's profile to the device link"));

static Flag<std::string> KernelsFile(
    "warpheat-save-kernels", cl::location(Given.KernelsFile),
    cl::desc("Tell the host compile of the kernels' variants, or else of their "
             "fields, in this file"));
static ListFlag KernelsFiles("warpheat-kernels",
                             cl::location(Given.KernelsFiles),
                             cl::desc("Read such a file"));
static Flag<std::string>
    CandidatesFile("warpheat-candidates", cl::location(Given.CandidatesFile),
                   cl::desc("Build the candidates in this file"));
static Flag<std::string> VariantSuffix("warpheat-variant-suffix",
                                       cl::location(Given.VariantSuffix),
                                       cl::desc("End their symbols so"));
static ListFlag Placeholders(
    "warpheat-placeholders", cl::location(Given.Placeholders),
    cl::desc("SUFFIX,FILE: the candidates that another target builds"));
static Flag<bool> Relocatable("warpheat-relocatable",
                              cl::location(Given.Relocatable),
                              cl::desc("A device link will follow"));
static Flag<std::string>
    SaveWeighted("warpheat-save-weighted", cl::location(Given.SaveWeighted),
                 cl::desc("Move the code, once inlined, to this file"));
static Flag<std::string>
    WeightedFile("warpheat-weighted", cl::location(Given.WeightedFile),
                 cl::desc("Take branch weights from such a file"));

static Flag<std::string>
    RawPattern("warpheat-raw-file", cl::location(Given.RawPattern),
               cl::desc("Add the host runtime, with this default file name"));
static Flag<bool> Trains("warpheat-trains", cl::location(Given.Trains),
                         cl::desc("Add the host runtime, for counters"));
static Flag<bool> Dispatch("warpheat-dispatch", cl::location(Given.Dispatch),
                           cl::desc("Add the host runtime, for variants"));
static Flag<std::string> CpuLibrary(
    "warpheat-cpu-library", cl::location(Given.CpuLibrary),
    cl::desc("Run kernels on the CPU device, which is this library"));
static Flag<std::string>
    CpuTarget("warpheat-cpu-target", cl::location(Given.CpuTarget),
              cl::desc("The target that those kernels were compiled for"));
static Flag<bool>
    NvccStubs("warpheat-nvcc-stubs", cl::location(Given.NvccStubs),
              cl::desc("Add the CPU device's stubs, for nvcc's objects"));
static Flag<bool>
    CatchesSignals("warpheat-catch-signals", cl::location(Given.CatchesSignals),
                   cl::desc("Save the counts on a signal, for GCC's objects"));

} // namespace warpheat
