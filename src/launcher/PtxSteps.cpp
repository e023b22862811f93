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
  return !Flags.rawPattern().empty() && !Options.OnlyLaunchFacts;
}

Error PtxSteps::readProfiles(StringRef Compiler, StringRef TargetFlag) {
  ProfileFinder Finder(TargetFlag);
  for (auto &[Target, Own] : Wanted) {
    const std::string &Path = Flags.deviceMode(Target).Use;
    if (Path.empty())
      continue;
    std::optional<Profile> Contents;
    if (Error Failure = Finder.find(Path, Target).moveInto(Contents))
      return Failure;
    if (!Contents)
      continue;
    Own = wantedVariants(*Contents, Target, Options.Variants);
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

Error PtxSteps::keepAside(const ptx::Module &Ptx) const {
  if (!Options.PtxFolder)
    return Error::success();
  return writeFile(joinPath(*Options.PtxFolder,
                            utohexstr(xxh3_64bits(Ptx.source())) + ".ptx"),
                   Ptx.source());
}

Error PtxSteps::addKernels(const PtxFile &File, const ptx::Module &Ptx,
                           bool Counts, DeviceResults &Results,
                           bool &Assembled) {
  const ProfileMode &Mode = Flags.deviceMode(File.Target);
  const GraftedCompile Grafts = {File, Ptx, Scratch};
  BuiltKernels Kernels;
  if (Mode.Counters == CounterKind::None && !Counts) {
    if (Error Failure = Grafts.addVariants(Wanted[File.Target], Assembled)
                            .moveInto(Kernels))
      return Failure;
  } else if (Mode.Counters != CounterKind::None &&
             !(Counts && Mode.mapsCoverage())) {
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
                            ptx::InstrumentOptions Origin,
                            DeviceResults &Results) const {
  const ProfileMode &Mode = Flags.deviceMode(File.Target);
  if (Mode.Counters == CounterKind::None)
    return addNoCounters(File, Ptx, Results);
  HostTables &Added = Results.Added;
  Added.ModuleSymbol = abi::ModuleSymbolPrefix + File.Suffix;

  ptx::InstrumentOptions Asked = std::move(Origin);
  Asked.Target = File.Target;
  Asked.ModuleSymbol = *Added.ModuleSymbol;
  Asked.Coverage = Mode.mapsCoverage();
  Asked.Divergence = Options.Divergence;
  Asked.WholeProgram = !File.IsRelocatable;
  Asked.LikeFrontEnd = Mode.Counters == CounterKind::FrontEnd;
  Asked.Update = Options.Update;
  Asked.NameOf = stableName;
  Expected<ptx::Instrumented> Counted = ptx::instrument(Ptx, Asked);
  if (!Counted)
    return createFileError(File.Source, Counted.takeError());
  // An empty mapping says that all of the kernels are in system headers.
  if (!Counted->Mapping.empty() ||
      (Mode.mapsCoverage() &&
       any_of(Ptx.symbols(), std::mem_fn(&ptx::Symbol::isKernel))))
    Added.Mappings += encode({File.Target, Counted->Mapping});
  return writeFile(File.Path, Counted->Ptx);
}

Error PtxSteps::finishTables(DeviceResults &Results) {
  auto &[Added, KernelFiles] = Results;
  if (Error Failure = readBuiltKernels(KernelFiles).moveInto(Added.Kernels))
    return Failure;
  if (!Flags.rawPattern().empty())
    Added.RawPattern = Flags.rawPattern();
  // A --build stores the mappings that it finds in the scratch folder.
  return Added.Mappings.empty()
             ? Error::success()
             : writeFile(newFile(MappingsSuffix), Added.Mappings);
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
