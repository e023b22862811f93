// What the launcher asks of the plugin in one compile. The plugin's only
// option, -warpheat-job, names the file (abi/JobFile.h).

#ifndef WARPHEAT_PASSES_COMPILEJOB_H
#define WARPHEAT_PASSES_COMPILEJOB_H

#include "counting/CounterUpdate.h"

#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// What a device compile does with its kernels, once calls are inlined.
enum class KernelWork : uint8_t {
  None,
  /// It writes their fields to KernelsFile.
  ListFields,
  /// It builds the variants in CandidatesFile, and describes them in
  /// KernelsFile.
  BuildVariants,
  /// It moves them to WeightedFile, with their branch weights, and stops.
  SaveWeighted
};

/// What the launches of a host object go through.
enum class HostRuntime : uint8_t {
  None,
  /// The runtime sends them to variants.
  Dispatches,
  /// The runtime also records them, and saves counts.
  Trains
};

/// Whose objects the CPU device's stubs are added for.
enum class CpuStubs : uint8_t { None, Clang, Nvcc };

struct CompileJob {
  /// Whether device counters are lowered. They count for Target, such as sm_90.
  bool Counts = false;
  std::string Target;
  CounterUpdate Update = CounterUpdate::Registers;
  /// Whether source lines are counted too, and the warps that branches split.
  /// Neither is done for the files in SystemFolders.
  bool CountLines = false;
  bool CountDivergence = false;
  std::vector<std::string> SystemFolders;
  /// Whether front-end counters are named after their files too, for `cover`.
  bool UniqueNames = false;
  /// The file to which a device compile moves its coverage mappings.
  std::optional<std::string> SaveMappings;
  /// The files of that kind which a host compile puts into its object.
  std::vector<std::string> EmbedMappings;

  /// The variable to define, which will point to an OpenMP file's manifest.
  std::optional<std::string> OpenMpSymbol;
  /// Whether OpenMP code will be linked with Warpheat's device runtime.
  bool OwnDeviceRuntime = false;

  /// The profile of IR counters that gives the weights, for messages about the
  /// functions that it does not fit.
  std::optional<std::string> UsedProfile;
  /// The branches that get even weights, each as FILENAME:LINE:COLUMN.
  std::vector<std::string> DivergentBranches;
  /// Whether the call graph's profile is left to the device link.
  bool NoCallGraph = false;

  KernelWork Kernels = KernelWork::None;
  std::string KernelsFile;
  std::string CandidatesFile;
  /// Ends the variants' symbols.
  std::string VariantSuffix;
  /// Whether a device link will follow.
  bool Relocatable = false;
  /// The file from which variants take their branch weights.
  std::optional<std::string> WeightedFile;
  /// The suffix and the file of candidates of each other target, whose variants
  /// need placeholders in this one.
  std::vector<std::string> OtherSuffixes;
  std::vector<std::string> OtherCandidatesFiles;

  HostRuntime Runtime = HostRuntime::None;
  /// The default name of the raw files, for a runtime that trains.
  std::string RawPattern;
  /// The KernelsFile of each device compile of a host compile's source.
  std::vector<std::string> DeviceKernelsFiles;
  /// Whether only the code that saves counts on a signal is added.
  bool CatchesSignals = false;

  /// Clang's stubs load CpuLibrary, and give it kernels compiled for Target.
  CpuStubs Stubs = CpuStubs::None;
  std::string CpuLibrary;

  void members(auto &Map) {
    Map("counts", Counts);
    Map("target", Target);
    Map("counter-update", Update, CounterUpdateNames);
    Map("count-lines", CountLines);
    Map("count-divergence", CountDivergence);
    Map("system-folder", SystemFolders);
    Map("unique-names", UniqueNames);
    Map("save-mappings", SaveMappings);
    Map("embed-mappings", EmbedMappings);
    Map("openmp-symbol", OpenMpSymbol);
    Map("own-device-runtime", OwnDeviceRuntime);
    Map("used-profile", UsedProfile);
    Map("divergent-branch", DivergentBranches);
    Map("no-call-graph", NoCallGraph);
    Map("kernels", Kernels,
        {"none", "list-fields", "build-variants", "save-weighted"});
    Map("kernels-file", KernelsFile);
    Map("candidates-file", CandidatesFile);
    Map("variant-suffix", VariantSuffix);
    Map("relocatable", Relocatable);
    Map("weighted-file", WeightedFile);
    Map("other-suffix", OtherSuffixes);
    Map("other-candidates-file", OtherCandidatesFiles);
    Map("runtime", Runtime, {"none", "dispatch", "trains"});
    Map("raw-pattern", RawPattern);
    Map("device-kernels-file", DeviceKernelsFiles);
    Map("catches-signals", CatchesSignals);
    Map("cpu-stubs", Stubs, {"none", "clang", "nvcc"});
    Map("cpu-library", CpuLibrary);
  }
};

} // namespace warpheat

#endif
