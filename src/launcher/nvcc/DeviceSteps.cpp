#include "launcher/nvcc/DeviceSteps.h"

#include "abi/Manifest.h"
#include "launcher/Instrument.h"
#include "launcher/Plugin.h"
#include "launcher/UseProfile.h"
#include "launcher/Variants.h"
#include "launcher/nvcc/Counters.h"
#include "launcher/nvcc/Grafts.h"
#include "launcher/nvcc/LoadedModules.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "support/LeftOut.h"
#include "support/Messages.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

Error DeviceSteps::readProfiles() {
  ProfileFinder Finder("-arch");
  for (auto &[Target, Own] : Wanted) {
    const std::string &Path = Flags.deviceMode(Target).Use;
    if (Path.empty())
      continue;
    std::optional<Profile> Contents;
    if (Error Failure = Finder.find(Path, Target).moveInto(Contents))
      return Failure;
    if (!Contents)
      continue;
    Own = wantedVariants(*Contents, Target, variantSetOfBuild());
    const std::optional<Tuning> &Tuned = Contents->at(Target).Tuned;
    if (!Tuned && !buildsAllCandidates())
      say("{0} changes nothing for {1}, since nvcc takes no branch weights; "
          "`warpheat optimize` makes a profile with variants",
          Path, Target);
  }
  return Finder.reportMissing();
}

bool DeviceSteps::wantsCounters() const {
  return !Flags.rawPattern().empty() && Options.CounterUpdate != NoCounters;
}

std::string DeviceSteps::obstacleToCounters(const NvccUnit &Unit) const {
  if (any_of(Unit.Devices, std::mem_fn(&NvccDeviceCompile::isLto)))
    return "device LTO compiles it at the link; leave out -dlto and "
           "code=lto_NN";
  return Unit.Stub.empty() ? LoadedModule{Unit, Run, Options}.obstacle() : "";
}

bool DeviceSteps::counts(const NvccUnit &Unit) const {
  return wantsCounters() && obstacleToCounters(Unit).empty();
}

Error DeviceSteps::warnOfUnit(const NvccUnit &Unit) const {
  const std::string Reason = obstacleToCounters(Unit);
  if (!wantsCounters() || Reason.empty())
    return Error::success();
  say("{0} is not instrumented, since {1}", shortPath(Unit.Source), Reason);
  return noteLeftOut(Options.CoverFolder,
                     {normalPath(Unit.Source), DeviceSide, Reason});
}

Error DeviceSteps::prepare() {
  for (const NvccUnit &Unit : Run.Units) {
    if (Error Failure = warnOfUnit(Unit))
      return Failure;
    for (const NvccDeviceCompile &Device : Unit.Devices)
      Wanted[Device.target()];
  }
  for (const std::string &Target : Flags.namedTargets())
    if (!Wanted.empty() && !Wanted.contains(Target))
      say("the profile flags behind -Xarch_{0} do nothing, since nothing is "
          "compiled for compute_{1}",
          Target, StringRef(Target).split('_').second);
  if (any_of(make_first_range(Wanted), [&](StringRef Target) {
        return Flags.deviceMode(Target).mapsCoverage() &&
               Flags.deviceMode(Target).Mcdc;
      }))
    say("MC/DC is not measured in code that nvcc compiles");
  return readProfiles();
}

Error DeviceSteps::addKernels(const NvccUnit &Unit,
                              const NvccDeviceCompile &Device,
                              const ptx::Module &Ptx, bool &Assembled) {
  const ProfileMode &Mode = Flags.deviceMode(Device.target());
  const GraftedCompile Grafts = {Device, Ptx, Scratch};
  BuiltKernels Kernels;
  if (Mode.Counters == CounterKind::None && !counts(Unit)) {
    if (Error Failure = Grafts.addVariants(Wanted[Device.target()], Assembled)
                            .moveInto(Kernels))
      return Failure;
  } else if (Mode.Counters != CounterKind::None &&
             !(counts(Unit) && Mode.mapsCoverage())) {
    Kernels = describeKernels(Ptx);
  }
  if (Kernels.empty())
    return Error::success();
  std::vector<std::string> &Files = Units[&Unit].KernelFiles;
  Files.push_back(placeForKernels(
      Scratch.file(formatv("{0}-{1}{2}", &Unit - Run.Units.data(), Files.size(),
                           BuiltKernelsSuffix))));
  return writeBuiltKernels(Files.back(), Kernels);
}

Error DeviceSteps::keepAside(const NvccDeviceCompile &Device,
                             const ptx::Module &Ptx) {
  if (PtxFolder.empty() || Device.isLto())
    return Error::success();
  ++NumKept;
  for (const ptx::Symbol *Kernel : Ptx.kernels())
    KeptKernels.push_back(stableName(Kernel->Name));
  return writeFile(
      joinPath(PtxFolder, utohexstr(xxh3_64bits(Ptx.source())) + ".ptx"),
      Ptx.source());
}

static Error addCounters(const CountedCompile &Counted, const ptx::Module &Ptx,
                         StubAdditions &Added) {
  Expected<std::string> Suffix = Counted.Device.fileSuffix();
  if (!Suffix)
    return Suffix.takeError();
  Added.ModuleSymbol = abi::ModuleSymbolPrefix + *Suffix;
  Expected<std::string> Mapping = Counted.addCounters(Ptx, Added.ModuleSymbol);
  if (Mapping)
    Added.Mappings += *Mapping;
  return Mapping.takeError();
}

Error DeviceSteps::addToLoadedModule(const NvccUnit &Unit,
                                     const CountedCompile &Counted) {
  const LoadedModule Module = {Unit, Run, Options};
  Expected<ptx::Module> Ptx = ptx::Module::read(Counted.Device.ptxPath());
  if (!Ptx)
    return Ptx.takeError();
  Expected<std::string> Mapping = Counted.addCounters(*Ptx, Module.symbol());
  if (!Mapping)
    return Mapping.takeError();
  const std::string &Mappings = Units[&Unit].Added.Mappings += *Mapping;
  return &Counted.Device == &Unit.Devices.back() ? Module.finish(Mappings)
                                                 : Error::success();
}

Expected<int> DeviceSteps::compile(const NvccUnit &Unit,
                                   const NvccDeviceCompile &Device) {
  const ProfileMode Plain;
  const CountedCompile Counted = {
      Device, counts(Unit) ? Flags.deviceMode(Device.target()) : Plain, Options,
      Toolkit};
  Expected<int> Status = run(Counted.cicc().shellCommand());
  if (!Status || *Status != 0)
    return Status;

  bool Assembled = false;
  // With -lto alone, cicc writes no PTX.
  if (!Unit.Stub.empty() && !Device.Cicc.has("-lto")) {
    Expected<ptx::Module> Ptx = ptx::Module::read(Device.ptxPath());
    if (!Ptx)
      return Ptx.takeError();
    if (Error Failure = keepAside(Device, *Ptx))
      return Failure;
    if (Error Failure = addKernels(Unit, Device, *Ptx, Assembled))
      return Failure;
    if (counts(Unit))
      if (Error Failure = addCounters(Counted, *Ptx, Units[&Unit].Added))
        return Failure;
  }
  if (Unit.Stub.empty() && counts(Unit)) {
    if (Error Failure = addToLoadedModule(Unit, Counted))
      return Failure;
    // The build may pack a cubin itself, so it stays one, and carries its PTX.
    if (Options.onCpu() && LoadedModule{Unit, Run, Options}.isCubin())
      return run(Device.Assemblers.front().with({"-lineinfo"}).shellCommand());
  }
  if (Assembled || Options.onCpu())
    return 0;
  for (const NvccStep &Ptxas : Device.Assemblers)
    if (Expected<int> Own = Counted.assemble(Ptxas, Scratch); !Own || *Own != 0)
      return Own;
  return 0;
}

Expected<int> DeviceSteps::compile(const NvccStep &Cicc) {
  for (const NvccUnit &Unit : Run.Units)
    for (const NvccDeviceCompile &Device : Unit.Devices)
      if (Device.Cicc.Line == Cicc.Line)
        return compile(Unit, Device);
  llvm_unreachable("each cicc step is in a unit");
}

Error DeviceSteps::editStub(const NvccUnit &Unit) {
  auto &[Added, KernelFiles] = Units[&Unit];
  if (Error Failure = readBuiltKernels(KernelFiles).moveInto(Added.Kernels))
    return Failure;
  std::string Host;
  if (Error Failure = readFile(Unit.HostSource).moveInto(Host))
    return Failure;
  Added.PerThreadStreams = StringRef(Host).contains(" cudaLaunchKernel_ptsz(");
  Added.Relocatable = Unit.Devices.front().isRelocatable();
  Added.RawPattern = Flags.rawPattern();
  if (!Added.Mappings.empty())
    if (Error Failure = writeFile(
            Scratch.file(Twine(&Unit - Run.Units.data()) + MappingsSuffix),
            Added.Mappings))
      return Failure;

  Expected<std::string> Stub = readFile(Unit.Stub);
  if (!Stub)
    return Stub.takeError();
  Expected<std::string> Extended = extendStub(*Stub, Added);
  return Extended ? writeFile(Unit.Stub, *Extended) : Extended.takeError();
}

} // namespace warpheat
