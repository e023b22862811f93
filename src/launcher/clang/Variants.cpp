#include "launcher/clang/Variants.h"

#include "launcher/clang/Plugin.h"
#include "profile/BuiltKernels.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// The same compile, made quiet, and stopped once it has inlined.
static Job weightedTwin(const Job &Device, const std::string &Saved) {
  Job Twin = Device;
  erase_if(Twin.Words,
           [](StringRef Word) { return Word.starts_with("-Rpass"); });
  find(Twin.Words, "-o")[1] = Saved + ".unused";
  Twin.Added.emplace_back("-w");
  Twin.plugin().Kernels = KernelWork::SaveWeighted;
  Twin.plugin().WeightedFile = Saved;
  return Twin;
}

/// AMD's targets may differ only in features, such as gfx90a:xnack+.
static std::string variantSuffix(const Job &Device) {
  std::string Suffix = Device.valueOf("-target-cpu").str();
  for (const auto [Flag, Feature] : zip(Device.Words, drop_begin(Device.Words)))
    if (Flag == "-target-feature" && Device.isHipDeviceCompile())
      Suffix += (Feature[0] == '+' ? "_" : "_no") + Feature.substr(1);
  std::ranges::replace_if(Suffix, std::not_fn(isAlnum), '_');
  return Suffix + fileSuffix(Device);
}

Expected<std::optional<Job>> addVariants(MutableArrayRef<Job> Jobs, Job &Device,
                                         const Candidates &Wanted,
                                         const LaunchOptions &Options,
                                         const ScratchFolder &Scratch) {
  const std::string Path = fileFor(Device, ".candidates", Scratch);
  if (Error Failure = writeCandidates(Path, Wanted))
    return Failure;

  std::optional<Job> Weighted;
  if (any_of(make_second_range(Wanted), [](ArrayRef<Candidate> Own) {
        return any_of(Own, std::mem_fn(&Candidate::needsCounts));
      })) {
    const std::string Saved = fileFor(Device, ".weighted", Scratch);
    Weighted = weightedTwin(Device, Saved);
    Device.plugin().WeightedFile = Saved;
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
  // A variant's loop may not unroll as asked; that is not the user's to mend.
  Device.Added.emplace_back("-Wno-pass-failed");
  passKernelsToHost(Jobs, Device, KernelWork::BuildVariants, Options, Scratch);
  return Weighted;
}

} // namespace warpheat
