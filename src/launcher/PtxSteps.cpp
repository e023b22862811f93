#include "launcher/PtxSteps.h"

#include "abi/CpuImage.h"
#include "abi/Manifest.h"
#include "launcher/FileNames.h"
#include "launcher/Profiles.h"
#include "launcher/Ptxas.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "support/LeftOut.h"
#include "support/Messages.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

bool PtxSteps::wantsCounters() const {
  return Flags.trains() && !Options.OnlyLaunchFacts;
}

Error PtxSteps::readProfiles(StringRef Compiler, StringRef TargetFlag) {
  ProfileFinder Finder(TargetFlag);
  for (auto &[Target, Requested] : TargetCandidates) {
    const std::string &Path = Flags.deviceMode(Target).Use;
    if (Path.empty())
      continue;
    std::optional<Profile> Contents;
    if (Error Failure = Finder.find(Path, Target).moveInto(Contents))
      return Failure;
    if (!Contents)
      continue;
    Requested = variantsToBuild(*Contents, Target, Options.Variants);
    const std::optional<Tuning> &Tuned = Contents->at(Target).Tuned;
    if (!Tuned && Options.Variants != VariantSet::All)
      say("{0} changes nothing for {1}, since {2} takes no branch weights; "
          "`warpheat optimize` makes a profile with variants",
          Path, Target, Compiler);
  }
  return Finder.reportMissing();
}

Error PtxSteps::leaveOut(StringRef Source, const std::string &Reason) const {
  say("{0} is not instrumented, since {1}", shortPath(Source), Reason);
  return Options.noteLeftOut({normalPath(Source), DeviceSide, Reason});
}

Error PtxSteps::savePtxCopy(const ptx::Module &Ptx) const {
  if (!Options.PtxFolder)
    return Error::success();
  return writeFile(joinPath(*Options.PtxFolder,
                            utohexstr(xxh3_64bits(Ptx.source())) + ".ptx"),
                   Ptx.source());
}

Error PtxSteps::addKernels(const PtxFile &File, const ptx::Module &Ptx,
                           bool HasCounters, DeviceResults &Results,
                           bool &Assembled) {
  const ProfileMode &Mode = Flags.deviceMode(File.Target);
  const GraftedCompile Grafts = {File, Ptx, Scratch};
  BuiltKernels Kernels;
  if (Mode.Counters == CounterKind::None && !HasCounters) {
    if (Error Failure =
            Grafts.addVariants(TargetCandidates[File.Target], Assembled)
                .moveInto(Kernels))
      return Failure;
  } else if (Mode.Counters != CounterKind::None &&
             !(HasCounters && Mode.mapsCoverage())) {
    Kernels = describeKernels(Ptx);
  }
  if (Kernels.empty())
    return Error::success();
  Results.KernelFiles.push_back(
      kernelsFileFor(newFile(BuiltKernelsSuffix), Options));
  return writeBuiltKernels(Results.KernelFiles.back(), Kernels);
}

Error PtxSteps::addNoCounters(const PtxFile &File, const ptx::Module &Ptx,
                              DeviceResults &Results) {
  Results.Added.ModuleSymbol = abi::ModuleSymbolPrefix + File.Suffix;
  return writeFile(File.Path,
                   ptx::withoutManifest(Ptx, *Results.Added.ModuleSymbol));
}

Error PtxSteps::addCounters(const PtxFile &File, const ptx::Module &Ptx,
                            ptx::InstrumentOptions CompilerOptions,
                            DeviceResults &Results) const {
  const ProfileMode &Mode = Flags.deviceMode(File.Target);
  if (Mode.Counters == CounterKind::None)
    return addNoCounters(File, Ptx, Results);
  HostTables &Tables = Results.Added;
  Tables.ModuleSymbol = abi::ModuleSymbolPrefix + File.Suffix;

  ptx::InstrumentOptions Settings = std::move(CompilerOptions);
  Settings.Target = File.Target;
  Settings.ModuleSymbol = *Tables.ModuleSymbol;
  Settings.Coverage = Mode.mapsCoverage();
  Settings.Divergence = Options.Divergence;
  Settings.WholeProgram = !File.IsRelocatable;
  Settings.LikeFrontEnd = Mode.Counters == CounterKind::FrontEnd;
  Settings.Update = Options.Update;
  Settings.NameOf = stableName;
  Expected<ptx::Instrumented> Result = ptx::instrument(Ptx, Settings);
  if (!Result)
    return createFileError(File.Source, Result.takeError());
  // An empty mapping means that all of the kernels are in system headers.
  if (!Result->Mapping.empty() ||
      (Mode.mapsCoverage() &&
       any_of(Ptx.symbols(), std::mem_fn(&ptx::Symbol::isKernel))))
    Tables.Mappings += encode({File.Target, Result->Mapping});
  return writeFile(File.Path, Result->Ptx);
}

Error PtxSteps::finishTables(DeviceResults &Results) {
  auto &[Tables, KernelFiles] = Results;
  if (Error Failure = readBuiltKernels(KernelFiles).moveInto(Tables.Kernels))
    return Failure;
  if (Flags.trains())
    Tables.RawPattern = Flags.rawPattern();
  // A --build stores the mappings that it finds in the scratch folder.
  return Tables.Mappings.empty()
             ? Error::success()
             : writeFile(newFile(MappingsSuffix), Tables.Mappings);
}

void warnOfRecursion(const ptx::Module &Ptx) {
  for (const std::string &Name : functionsThatCallThemselves(Ptx))
    say("{0} is recursive, and needs more stack in a coverage build, which "
        "is not optimized; if it goes deep, raise cudaLimitStackSize",
        readableName(stableName(Name)));
}

std::string cpuImageOf(const ptx::Module &Ptx, bool IsRelocatable) {
  const abi::CpuImage Header = {.Magic = abi::CpuImageMagic,
                                .CodeSize = Ptx.source().size(),
                                .ComputeCapability = Ptx.Target,
                                .Relocatable = IsRelocatable};
  return (StringRef(reinterpret_cast<const char *>(&Header), sizeof(Header)) +
          Ptx.source())
      .str();
}

} // namespace warpheat
