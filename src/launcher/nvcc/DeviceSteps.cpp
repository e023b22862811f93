#include "launcher/nvcc/DeviceSteps.h"

#include "abi/Manifest.h"
#include "launcher/nvcc/LoadedModules.h"
#include "launcher/nvcc/Preprocessed.h"
#include "launcher/nvcc/Stub.h"
#include "profile/NvccNames.h"
#include "support/Messages.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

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
  return leaveOut(Unit.Source, Reason);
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
  return readProfiles("nvcc", "-arch");
}

static PtxFile ptxFileOf(const NvccDeviceCompile &Device, std::string Suffix) {
  auto Assemblers = [&Device](const Command &Added) {
    std::vector<Command> Commands;
    Commands.reserve(Device.Assemblers.size());
    for (const NvccStep &Ptxas : Device.Assemblers)
      Commands.push_back(Ptxas.with(Added).shellCommand());
    return Commands;
  };
  return PtxFile{.Compiler = "nvcc",
                 .Source = Device.Preprocess.input().str(),
                 .Path = Device.ptxPath().str(),
                 .Target = Device.target(),
                 .IsRelocatable = Device.isRelocatable(),
                 .Suffix = std::move(Suffix),
                 .IsDebugBuild = Device.Cicc.has("-g"),
                 .WhyNoVariants =
                     Device.isLto() ? "it is built with device LTO" : "",
                 .Assemblers = Assemblers};
}

Error DeviceSteps::editPtx(const NvccUnit &Unit, const CountedCompile &Counted,
                           const ptx::Module &Ptx, bool &Assembled) {
  const NvccDeviceCompile &Device = Counted.Device;
  if (Options.PtxFolder && !Device.isLto()) {
    ++NumKept;
    for (const ptx::Symbol *Kernel : Ptx.kernels())
      KeptKernels.push_back(stableName(Kernel->Name));
    if (Error Failure = keepAside(Ptx))
      return Failure;
  }
  Expected<std::string> Suffix = Device.fileSuffix();
  if (!Suffix)
    return Suffix.takeError();
  const PtxFile File = ptxFileOf(Device, *Suffix);
  if (Error Failure =
          addKernels(File, Ptx, counts(Unit), Units[&Unit], Assembled))
    return Failure;
  return counts(Unit) ? count(Unit, Counted, File, Ptx) : Error::success();
}

Error DeviceSteps::count(const NvccUnit &Unit, const CountedCompile &Counted,
                         const PtxFile &File, const ptx::Module &Ptx) {
  Expected<std::string> Preprocessed =
      readFile(Counted.Device.Preprocess.output());
  if (!Preprocessed)
    return Preprocessed.takeError();
  StringSet<> SystemFiles;
  for (const IncludedFile &Included : includedFiles(*Preprocessed))
    if (Included.IsSystem)
      SystemFiles.insert(normalPath(Included.Path));
  const SourceLineSet Forced = Counted.Mode.mapsCoverage()
                                   ? headsOfForcedInlines(*Preprocessed)
                                   : SourceLineSet();
  if (Counted.Mode.mapsCoverage() && !Counted.Device.Cicc.has("-O0"))
    warnOfRecursion(Ptx);
  auto IsSystemFile = [&](StringRef Path) {
    const std::string Normal = normalPath(Path);
    return SystemFiles.contains(Normal) || isInToolkit(Normal, Toolkit);
  };
  auto IsAlwaysInlined = [&](StringRef Path, unsigned Line) {
    return Forced.contains({Path.str(), Line});
  };
  return addCounters(
      File, Ptx,
      {.IsSystemFile = IsSystemFile, .IsAlwaysInlined = IsAlwaysInlined},
      Units[&Unit]);
}

Error DeviceSteps::addToLoadedModule(const NvccUnit &Unit,
                                     const CountedCompile &Counted) {
  const LoadedModule Module = {Unit, Run, Options};
  Expected<ptx::Module> Ptx = ptx::Module::read(Counted.Device.ptxPath());
  if (!Ptx)
    return Ptx.takeError();
  const std::string Suffix =
      Module.symbol().substr(strlen(abi::ModuleSymbolPrefix));
  if (Error Failure =
          count(Unit, Counted, ptxFileOf(Counted.Device, Suffix), *Ptx))
    return Failure;
  return &Counted.Device == &Unit.Devices.back()
             ? Module.finish(Units[&Unit].Added.Mappings)
             : Error::success();
}

Expected<int> DeviceSteps::compile(const NvccUnit &Unit,
                                   const NvccDeviceCompile &Device) {
  const ProfileMode Plain;
  const CountedCompile Counted = {
      Device, counts(Unit) ? Flags.deviceMode(Device.target()) : Plain,
      Options};
  Expected<int> Status = run(Counted.cicc().shellCommand());
  if (!Status || *Status != 0)
    return Status;

  bool Assembled = false;
  // With -lto alone, cicc writes no PTX.
  if (!Unit.Stub.empty() && !Device.Cicc.has("-lto")) {
    Expected<ptx::Module> Ptx = ptx::Module::read(Device.ptxPath());
    if (!Ptx)
      return Ptx.takeError();
    if (Error Failure = editPtx(Unit, Counted, *Ptx, Assembled))
      return Failure;
  }
  if (Unit.Stub.empty() && counts(Unit)) {
    if (Error Failure = addToLoadedModule(Unit, Counted))
      return Failure;
    // The build may pack a cubin itself, so it stays one, and carries its PTX.
    if (Options.OnCpu && LoadedModule{Unit, Run, Options}.isCubin())
      return run(Device.Assemblers.front().with({"-lineinfo"}).shellCommand());
  }
  if (Assembled || Options.OnCpu)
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
  DeviceResults &Results = Units[&Unit];
  if (Error Failure = finishTables(Results))
    return Failure;
  Results.Added.Relocatable = Unit.Devices.front().isRelocatable();
  std::string Host;
  if (Error Failure = readFile(Unit.HostSource).moveInto(Host))
    return Failure;
  const bool PerThreadStreams =
      StringRef(Host).contains(" cudaLaunchKernel_ptsz(");

  Expected<std::string> Stub = readFile(Unit.Stub);
  if (!Stub)
    return Stub.takeError();
  Expected<std::string> Extended =
      extendStub(*Stub, Results.Added, PerThreadStreams);
  return Extended ? writeFile(Unit.Stub, *Extended) : Extended.takeError();
}

} // namespace warpheat
