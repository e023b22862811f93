#include "launcher/clang/Variants.h"

#include "launcher/clang/Plugin.h"
#include "profile/BuiltKernels.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// Returns a copy of \p Device that prints no warnings or remarks, and stops
/// after inlining to save the kernels with their branch weights in
/// \p WeightedPath.
static Job weightedCompile(const Job &Device, const std::string &WeightedPath) {
  Job Copy = Device;
  erase_if(Copy.Words,
           [](StringRef Word) { return Word.starts_with("-Rpass"); });
  find(Copy.Words, "-o")[1] = WeightedPath + ".unused";
  Copy.Added.emplace_back("-w");
  Copy.plugin().Kernels = KernelWork::SaveWeighted;
  Copy.plugin().WeightedFile = WeightedPath;
  return Copy;
}

/// Returns the suffix for the symbols of \p Device's variants. It includes the
/// features of an AMD target, since targets may differ only in those, as
/// gfx90a:xnack+ does.
static std::string variantSuffix(const Job &Device) {
  std::string Suffix = Device.valueOf("-target-cpu").str();
  for (const auto [Flag, Feature] : zip(Device.Words, drop_begin(Device.Words)))
    if (Flag == "-target-feature" && Device.isHipDeviceCompile())
      Suffix += (Feature[0] == '+' ? "_" : "_no") + Feature.substr(1);
  std::ranges::replace_if(Suffix, std::not_fn(isAlnum), '_');
  return Suffix + fileSuffix(Device);
}

Expected<std::optional<Job>> addVariants(MutableArrayRef<Job> Jobs, Job &Device,
                                         const Candidates &Requested,
                                         const LaunchOptions &Options,
                                         const ScratchFolder &Scratch) {
  const std::string Path = fileFor(Device, ".candidates", Scratch);
  if (Error Failure = writeCandidates(Path, Requested))
    return Failure;

  std::optional<Job> Weighted;
  if (any_of(make_second_range(Requested),
             [](ArrayRef<Candidate> KernelCandidates) {
               return any_of(KernelCandidates,
                             std::mem_fn(&Candidate::needsCounts));
             })) {
    const std::string WeightedPath = fileFor(Device, ".weighted", Scratch);
    Weighted = weightedCompile(Device, WeightedPath);
    Device.plugin().WeightedFile = WeightedPath;
  }
  const bool IsOpenMp = Device.isOpenMpDeviceCompile();
  const std::string Suffix =
      IsOpenMp ? "omp" + openMpFileSuffix(Jobs, Device, Scratch)
               : variantSuffix(Device);
  Device.plugin().CandidatesFile = Path;
  Device.plugin().VariantSuffix = Suffix;
  Device.plugin().Relocatable = Device.has("-fgpu-rdc");
  for (Job &Other : Jobs)
    if (Other.runsPasses() && Other.hasSameSource(Device) &&
        (IsOpenMp
             ? Other.isDeviceCompile() && &Other != &Device
             : Other.isHipDeviceCompile() && variantSuffix(Other) != Suffix)) {
      Other.plugin().OtherSuffixes.push_back(Suffix);
      Other.plugin().OtherCandidatesFiles.push_back(Path);
    }
  // A variant's loop may not unroll as asked, and the user cannot fix that.
  Device.Added.emplace_back("-Wno-pass-failed");
  passKernelsToHost(Jobs, Device, KernelWork::BuildVariants, Options, Scratch);
  return Weighted;
}

} // namespace warpheat
