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

std::string DeviceSteps::whyNoCounters(const NvccUnit &Unit) const {
  if (any_of(Unit.Devices, std::mem_fn(&NvccDeviceCompile::isLto)))
    return "device LTO compiles it at the link; leave out -dlto and "
           "code=lto_NN";
  return Unit.Stub.empty() ? LoadedModule{Unit, Run, Options}.whyNoCounters()
                           : "";
}

bool DeviceSteps::isInstrumented(const NvccUnit &Unit) const {
  return wantsCounters() && whyNoCounters(Unit).empty();
}

Error DeviceSteps::warnIfLeftOut(const NvccUnit &Unit) const {
  const std::string Reason = whyNoCounters(Unit);
  if (!wantsCounters() || Reason.empty())
    return Error::success();
  return leaveOut(Unit.Source, Reason);
}

Error DeviceSteps::prepare() {
  for (const NvccUnit &Unit : Run.Units) {
    if (Error Failure = warnIfLeftOut(Unit))
      return Failure;
    for (const NvccDeviceCompile &Device : Unit.Devices)
      TargetCandidates[Device.target()];
  }
  for (const std::string &Target : Flags.namedTargets())
    if (!TargetCandidates.empty() && !TargetCandidates.contains(Target))
      say("the profile flags behind -Xarch_{0} do nothing, since nothing is "
          "compiled for compute_{1}",
          Target, StringRef(Target).split('_').second);
  if (any_of(make_first_range(TargetCandidates), [&](StringRef Target) {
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

Error DeviceSteps::editPtx(const NvccUnit &Unit,
                           const InstrumentedCompile &Compile,
                           const ptx::Module &Ptx, bool &Assembled) {
  const NvccDeviceCompile &Device = Compile.Device;
  if (Options.PtxFolder && !Device.isLto()) {
    ++NumSaved;
    for (const ptx::Symbol *Kernel : Ptx.kernels())
      SavedKernels.push_back(stableName(Kernel->Name));
    if (Error Failure = savePtxCopy(Ptx))
      return Failure;
  }
  Expected<std::string> Suffix = Device.fileSuffix();
  if (!Suffix)
    return Suffix.takeError();
  const PtxFile File = ptxFileOf(Device, *Suffix);
  if (Error Failure =
          addKernels(File, Ptx, isInstrumented(Unit), Units[&Unit], Assembled))
    return Failure;
  return isInstrumented(Unit) ? instrumentPtx(Unit, Compile, File, Ptx)
                              : Error::success();
}

Error DeviceSteps::instrumentPtx(const NvccUnit &Unit,
                                 const InstrumentedCompile &Compile,
                                 const PtxFile &File, const ptx::Module &Ptx) {
  Expected<std::string> Preprocessed =
      readFile(Compile.Device.Preprocess.output());
  if (!Preprocessed)
    return Preprocessed.takeError();
  StringSet<> SystemFiles;
  for (const IncludedFile &Included : includedFiles(*Preprocessed))
    if (Included.IsSystem)
      SystemFiles.insert(normalPath(Included.Path));
  const SourceLineSet ForcedInlineLines =
      Compile.Mode.mapsCoverage() ? headsOfForcedInlines(*Preprocessed)
                                  : SourceLineSet();
  if (Compile.Mode.mapsCoverage() && !Compile.Device.Cicc.has("-O0"))
    warnOfRecursion(Ptx);
  auto IsSystemFile = [&](StringRef Path) {
    const std::string Normal = normalPath(Path);
    return SystemFiles.contains(Normal) || isInToolkit(Normal, Toolkit);
  };
  auto IsAlwaysInlined = [&](StringRef Path, unsigned Line) {
    return ForcedInlineLines.contains({Path.str(), Line});
  };
  return addCounters(
      File, Ptx,
      {.IsSystemFile = IsSystemFile, .IsAlwaysInlined = IsAlwaysInlined},
      Units[&Unit]);
}

Error DeviceSteps::addToLoadedModule(const NvccUnit &Unit,
                                     const InstrumentedCompile &Compile) {
  const LoadedModule Module = {Unit, Run, Options};
  Expected<ptx::Module> Ptx = ptx::Module::read(Compile.Device.ptxPath());
  if (!Ptx)
    return Ptx.takeError();
  const std::string Suffix =
      Module.symbol().substr(strlen(abi::ModuleSymbolPrefix));
  if (Error Failure =
          instrumentPtx(Unit, Compile, ptxFileOf(Compile.Device, Suffix), *Ptx))
    return Failure;
  return &Compile.Device == &Unit.Devices.back()
             ? Module.finish(Units[&Unit].Added.Mappings)
             : Error::success();
}

Expected<int> DeviceSteps::compile(const NvccUnit &Unit,
                                   const NvccDeviceCompile &Device) {
  const ProfileMode Plain;
  const InstrumentedCompile Compile = {
      Device, isInstrumented(Unit) ? Flags.deviceMode(Device.target()) : Plain,
      Options};
  Expected<int> Status = run(Compile.cicc().shellCommand());
  if (!Status || *Status != 0)
    return Status;

  bool Assembled = false;
  // With -lto alone, cicc writes no PTX.
  if (!Unit.Stub.empty() && !Device.Cicc.has("-lto")) {
    Expected<ptx::Module> Ptx = ptx::Module::read(Device.ptxPath());
    if (!Ptx)
      return Ptx.takeError();
    if (Error Failure = editPtx(Unit, Compile, *Ptx, Assembled))
      return Failure;
  }
  if (Unit.Stub.empty() && isInstrumented(Unit)) {
    if (Error Failure = addToLoadedModule(Unit, Compile))
      return Failure;
    // The build may pack the cubin itself, so the output must stay a cubin.
    // -lineinfo makes it carry its PTX for the CPU device.
    if (Options.OnCpu && LoadedModule{Unit, Run, Options}.isCubin())
      return run(Device.Assemblers.front().with({"-lineinfo"}).shellCommand());
  }
  if (Assembled || Options.OnCpu)
    return 0;
  for (const NvccStep &Ptxas : Device.Assemblers)
    if (Expected<int> PtxasStatus = Compile.assemble(Ptxas, Scratch);
        !PtxasStatus || *PtxasStatus != 0)
      return PtxasStatus;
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
