// A plugin works only in the LLVM that it was built for. But any Clang compiles
// a CUDA file in the same steps, and what passes between the first two is text:
//
//   device compile -> PTX -> ptxas -> fatbinary -> host compile -> object
//
// So the launcher edits that PTX as it does nvcc's, and then adds the runtime
// to the finished object. For the CPU device, the PTX takes the place of the
// fat binary.

#include "launcher/clang/ThroughPtx.h"

#include "launcher/Compilers.h"
#include "launcher/Profiles.h"
#include "launcher/PtxSteps.h"
#include "launcher/clang/Driver.h"
#include "launcher/clang/HostCounters.h"
#include "launcher/clang/HostObject.h"
#include "launcher/clang/Instrument.h"
#include "launcher/clang/OnCpu.h"
#include "launcher/clang/PlainReplay.h"
#include "launcher/clang/Unoptimized.h"
#include "launcher/clang/UseProfile.h"
#include "launcher/gcov/Object.h"
#include "launcher/gcov/Toolchain.h"
#include "support/Messages.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral FatbinFlag = "-fcuda-include-gpubinary";

namespace {

/// A CUDA source file whose PTX is edited.
struct Unit {
  /// One compile for each target.
  std::vector<const Job *> Devices;
  DeviceResults Results;
};

class PtxBuild : PtxSteps {
public:
  PtxBuild(const ProfileFlags &Flags, const LaunchOptions &Options,
           const ScratchFolder &Scratch, std::string Driver,
           JobListing &Listing)
      : PtxSteps(Flags, Options, Scratch), Driver(std::move(Driver)),
        Compiler("Clang " + utostr(Listing.ClangVersion.getMajor())),
        Jobs(Listing.Jobs) {}

  /// Returns false if the driver can run the command by itself.
  bool changesAnything() const;
  /// Reads the profiles, adds flags to the jobs, and reports what will be left
  /// out.
  Error prepare();
  Expected<int> runJob(const Job &Task);

private:
  Job *hostOf(const Job &Device) const;
  Error addUnit(Job &Device);
  Error reportUnsupported(const Job &Device, const std::string &Reason) const;
  void addDeviceFlags(Job &Device) const;
  const ProfileMode &modeOf(const Job &Device) const;
  PtxFile ptxFileOf(const Job &Device) const;
  const Job *assemblerOf(const Job &Device) const;
  Expected<int> compileDevice(const Job &Device, Unit &Source);
  Error instrumentPtx(const Job &Device, const PtxFile &File,
                      const ptx::Module &Ptx, Unit &Source) const;
  Expected<int> assemble(const Job &Device) const;
  Expected<int> compileHost(const Job &Host);
  Expected<int> compileToObject(Job Host) const;

  const std::string Driver;
  /// The compiler's name in messages, such as "Clang 19".
  const std::string Compiler;
  MutableArrayRef<Job> Jobs;
  HostRuntime Runtime = HostRuntime::None;
  std::string CpuLibrary;
  /// The CUDA source files, by their host compiles.
  std::map<const Job *, Unit> Units;
};

} // namespace

/// Returns true if the compile writes an object, or LTO bitcode in place of
/// one.
static bool makesObject(const Job &Compile) {
  return Compile.runsPasses() && (Compile.has("-emit-obj") ||
                                  (Compile.has("-emit-llvm-bc") &&
                                   !Compile.joinedValueOf("-flto=").empty()));
}

static bool makesCode(const Job &Compile) {
  return Compile.runsPasses() &&
         any_of(std::array{"-S", "-emit-obj", "-emit-llvm", "-emit-llvm-bc"},
                [&](StringRef Action) { return Compile.has(Action); });
}

Job *PtxBuild::hostOf(const Job &Device) const {
  Job *Host = find_if(Jobs, [&](const Job &Later) {
    return &Later > &Device && !Later.isDeviceCompile() &&
           Later.hasSameSource(Device);
  });
  return Host != Jobs.end() ? Host : nullptr;
}

const Job *PtxBuild::assemblerOf(const Job &Device) const {
  const Job *Ptxas = find_if(Jobs, [&](const Job &Later) {
    return Later.isPtxas() && Later.has(Device.valueOf("-o"));
  });
  return Ptxas != Jobs.end() ? Ptxas : nullptr;
}

const ProfileMode &PtxBuild::modeOf(const Job &Device) const {
  static const ProfileMode Plain;
  return wantsCounters() ? Flags.deviceMode(Device.target()) : Plain;
}

/// Returns why the launcher cannot edit a device compile's PTX, or "" if it
/// can.
static std::string whyUnsupported(const Job &Device, const Job *Host,
                                  StringRef Compiler) {
  if (Device.has("-fgpu-rdc") || !Device.joinedValueOf("-flto=").empty())
    return formatv(
        "{0} does not load the plugin, which -fgpu-rdc and "
        "-foffload-lto need; leave those out, or use nvcc or Clang {1}",
        Compiler, LLVM_VERSION_MAJOR);
  if (!Host)
    return "it is compiled without its host code";
  if (!makesObject(*Host) || !Host->has(FatbinFlag))
    return "it is not compiled straight to an object; leave out -S, "
           "-emit-llvm, -save-temps and -fno-integrated-as";
  return "";
}

/// Reports that \p Device gets no counters or no variants. Returns an error if
/// it was to be built for the CPU device.
Error PtxBuild::reportUnsupported(const Job &Device,
                                  const std::string &Reason) const {
  const std::string Source = normalPath(Device.sourcePath());
  if (Options.OnCpu && hostOf(Device))
    return failure("{0} cannot be built for the CPU device, since {1}",
                   shortPath(Source), Reason);
  if (Flags.trains())
    return leaveOut(Source, Reason);
  if (Flags.concernDevice())
    say("{0} gets no variants, since {1}", shortPath(Source), Reason);
  return Error::success();
}

void PtxBuild::addDeviceFlags(Job &Device) const {
  const ProfileMode &Mode = modeOf(Device);
  if (Mode.Counters == CounterKind::None && !Options.OnCpu)
    return;
  // The CPU device's messages name source lines too.
  useRealPaths(Device);
  Device.Added.push_back("-fdebug-compilation-dir=" + absolutePath(""));
  if (Device.joinedValueOf("-debug-info-kind=").empty())
    append_range(Device.Added,
                 std::array{"-debug-info-kind=line-directives-only",
                            "-dwarf-version=2"});
}

Error PtxBuild::addUnit(Job &Device) {
  Job *Host = hostOf(Device);
  if (const std::string Reason = whyUnsupported(Device, Host, Compiler);
      !Reason.empty()) {
    // The reason is the same for each of the file's targets, so report it once.
    const bool IsFirst = none_of(Jobs, [&](const Job &Earlier) {
      return &Earlier < &Device && makesCode(Earlier) &&
             Earlier.hasSameSource(Device);
    });
    return IsFirst ? reportUnsupported(Device, Reason) : Error::success();
  }
  Units[Host].Devices.push_back(&Device);
  TargetCandidates[Device.target().str()];
  addDeviceFlags(Device);
  return Error::success();
}

Error PtxBuild::prepare() {
  for (Job &Compile : Jobs)
    if (Compile.isDeviceCompile() && makesCode(Compile))
      if (Error Failure = addUnit(Compile))
        return Failure;
  if (Options.OnCpu && !Units.empty())
    if (Error Failure = cpuLibraryOfJobs(Jobs).moveInto(CpuLibrary))
      return Failure;
  warnOfUnusedTargets(Jobs, Flags);
  if (any_of(make_first_range(TargetCandidates), [&](StringRef Target) {
        return Flags.deviceMode(Target).mapsCoverage();
      }))
    say("{0} does not load the plugin, so coverage comes from its PTX, without "
        "Clang's regions and MC/DC",
        Compiler);
  if (Error Failure = readProfiles(Compiler, "--offload-arch"))
    return Failure;
  return hostRuntimeFor(Flags, Options).moveInto(Runtime);
}

bool PtxBuild::changesAnything() const {
  if (!Units.empty() && (Options.OnCpu || Options.PtxFolder))
    return true;
  return Flags.concernDevice() && any_of(Jobs, std::mem_fn(&Job::isCompile));
}

PtxFile PtxBuild::ptxFileOf(const Job &Device) const {
  const Job *Ptxas = assemblerOf(Device);
  auto Assemblers = [Ptxas](const Command &Added) {
    std::vector<Command> Commands;
    if (Ptxas)
      append_range(Commands.emplace_back(Ptxas->Words), Added);
    return Commands;
  };
  return {
      .Compiler = Compiler,
      .Source = Device.Words.back(),
      .Path = Device.valueOf("-o").str(),
      .Target = Device.target().str(),
      .WhyNoVariants =
          Ptxas && Ptxas->has("-g")
              ? "it is built for the debugger, with -g and without optimization"
              : "",
      .Assemblers = Assemblers};
}

Error PtxBuild::instrumentPtx(const Job &Device, const PtxFile &File,
                              const ptx::Module &Ptx, Unit &Source) const {
  if (modeOf(Device).mapsCoverage() && optimizes(Device.Words))
    warnOfRecursion(Ptx);
  const Regex SystemFiles(join(
      split(excludedFiles({}, Device.sourcePath(), Device.systemFolders(), {}),
            ';'),
      "|"));
  auto IsSystemFile = [&](StringRef Path) {
    SmallString<128> Real;
    return SystemFiles.match(Path) ||
           (!sys::fs::real_path(Path, Real) && SystemFiles.match(Real));
  };
  return addCounters(
      File, Ptx, {.Code = ptx::CodeForm::Clang, .IsSystemFile = IsSystemFile},
      Source.Results);
}

Expected<int> PtxBuild::assemble(const Job &Device) const {
  const Job *Ptxas = assemblerOf(Device);
  if (!Ptxas || Options.OnCpu)
    return 0;
  if (modeOf(Device).Counters == CounterKind::None)
    return run(Ptxas->Words);
  return assembleKeepingBlockSizes(*Ptxas, Device, Jobs, Scratch);
}

/// Runs \p Device, edits its PTX, and runs the ptxas that follows.
Expected<int> PtxBuild::compileDevice(const Job &Device, Unit &Source) {
  bool NeedsOptimization = false;
  Expected<int> Status =
      modeOf(Device).mapsCoverage()
          ? compileUnoptimized(Device, Scratch, NeedsOptimization)
          : run(Device.withAdded());
  if (!Status || *Status != 0)
    return Status;
  const PtxFile File = ptxFileOf(Device);
  Expected<ptx::Module> Ptx = ptx::Module::read(File.Path);
  if (!Ptx)
    return createFileError(File.Source, Ptx.takeError());
  if (Error Failure = savePtxCopy(*Ptx))
    return Failure;
  bool Assembled = false;
  if (Error Failure =
          addKernels(File, *Ptx, wantsCounters(), Source.Results, Assembled))
    return Failure;
  if (wantsCounters())
    if (Error Failure =
            NeedsOptimization
                ? joinErrors(leaveOut(Device.sourcePath(),
                                      "it compiles only when its functions are "
                                      "inlined; use nvcc or Clang " +
                                          utostr(LLVM_VERSION_MAJOR)),
                             addNoCounters(File, *Ptx, Source.Results))
                : instrumentPtx(Device, File, *Ptx, Source))
      return Failure;
  return Assembled ? 0 : assemble(Device);
}

/// Writes the PTX of the newest architecture in place of the fat binary.
static Error writeCpuImage(const Job &Host, const Unit &Source) {
  const Job *Newest =
      *max_element(Source.Devices, [](const Job *A, const Job *B) {
        return A->target().compare_numeric(B->target()) < 0;
      });
  Expected<ptx::Module> Ptx = ptx::Module::read(Newest->valueOf("-o"));
  if (!Ptx)
    return Ptx.takeError();
  return writeFile(Host.valueOf(FatbinFlag),
                   cpuImageOf(*Ptx, /*IsRelocatable=*/false));
}

/// Runs \p Host without LTO, since only machine code can be joined with other
/// objects. -faddrsig is dropped too, since `ld -r` would invalidate the
/// address-significance table.
Expected<int> PtxBuild::compileToObject(Job Host) const {
  std::ranges::replace(Host.Words, std::string("-emit-llvm-bc"), "-emit-obj");
  erase_if(Host.Words, [](StringRef Word) {
    return Word.starts_with("-flto") ||
           is_contained({"-faddrsig", "-ffat-lto-objects", "-fsplit-lto-unit",
                         "-fvirtual-function-elimination",
                         "-fwhole-program-vtables"},
                        Word);
  });
  return Options.CoversHost && Runtime == HostRuntime::Trains
             ? compileWithHostCounters(std::move(Host), Driver, Options,
                                       Scratch)
             : run(Host.withAdded());
}

Expected<int> PtxBuild::compileHost(const Job &Host) {
  const StringRef Object = Host.valueOf("-o");
  const auto Match = Units.find(&Host);
  Unit *Source = Match != Units.end() ? &Match->second : nullptr;
  const HostAdditions Added = {.Runtime = Runtime,
                               .HasCpuStubs = Source && Options.OnCpu};
  if (Added.Runtime == HostRuntime::None && !Added.HasCpuStubs)
    return run(Host.withAdded());
  if (Error Failure = Source ? finishTables(Source->Results) : Error::success())
    return Failure;
  if (Error Failure =
          Added.HasCpuStubs ? writeCpuImage(Host, *Source) : Error::success())
    return Failure;

  // A file that turns out not to need the runtime keeps its -flto.
  const bool IsJoined = Source || Options.CoversHost;
  Expected<int> Status =
      IsJoined ? compileToObject(Host) : run(Host.withAdded());
  if (!Status || *Status != 0 || !sys::fs::is_regular_file(Object) ||
      (!Source && !callsForwarded(Object, Runtime)))
    return Status;
  if (!IsJoined && !Host.has("-emit-obj"))
    if (Status = compileToObject(Host); !Status || *Status != 0)
      return Status;
  if (Error Failure =
          extendObject(Host, Added, Source ? &Source->Results.Added : nullptr,
                       CpuLibrary, Scratch)) {
    // A build tool would otherwise treat the object as up to date.
    std::ignore = sys::fs::remove(Object);
    return Failure;
  }
  return 0;
}

Expected<int> PtxBuild::runJob(const Job &Task) {
  for (auto &[Host, Source] : Units) {
    if (is_contained(Source.Devices, &Task))
      return compileDevice(Task, Source);
    const bool HasAlreadyRun =
        Task.isPtxas() && any_of(Source.Devices, [&](const Job *Device) {
          return assemblerOf(*Device) == &Task;
        });
    if (HasAlreadyRun || (Options.OnCpu && Task.valueOf("--create") ==
                                               Host->valueOf(FatbinFlag)))
      return 0;
  }
  return !Task.isDeviceCompile() && makesObject(Task) ? compileHost(Task)
                                                      : run(Task.withAdded());
}

Expected<int> compileThroughPtx(const ProfileFlags &UserFlags,
                                const LaunchOptions &Options,
                                const ScratchFolder &Scratch,
                                CompileObserver OnSuccess) {
  // Host code gets no profile flags, since this LLVM can neither read the raw
  // files of another version nor write profiles for it.
  Expected<ProfileFlags> Flags = UserFlags.unsharedWithHost();
  if (!Flags)
    return Flags.takeError();
  Command Driver = withoutCache(Flags->hostCommand());
  if (Options.OnCpu)
    Driver = commandForCpu(std::move(Driver));
  JobListing Listing;
  Expected<int> Status = listJobs(Driver, Scratch, Listing);
  if (!Status)
    return Status;
  // The driver reports its own errors best.
  if (*Status != 0)
    return run(Driver);
  if (!OnSuccess && !Options.ForCover &&
      Flags->hostCommand() != UserFlags.hostCommand() &&
      any_of(Listing.Jobs, makesCode))
    say("Clang {0} does not load the plugin, so the profile flags apply only "
        "to device code; use their -gpu forms to make that explicit, and "
        "-Xarch_host to give flags to host code",
        Listing.ClangVersion.getMajor());

  PtxBuild Build(*Flags, Options, Scratch, Driver.front(), Listing);
  if (Error Failure = Build.prepare())
    return Failure;
  // A --build's profiles are temporary, so depfiles must not list them.
  if (!OnSuccess)
    dependOnProfiles(Listing.Jobs, *Flags);
  Status = Build.changesAnything()
               ? runJobs(Listing, Driver, Scratch,
                         [&](const Job &Task) { return Build.runJob(Task); })
               : run(Driver);
  if (!Status || *Status != 0 || !OnSuccess)
    return Status;
  Compiled Summary = summarize(Listing.Jobs, Scratch);
  // This Clang's profile runtime is incompatible with objects from the Clang
  // that loads the plugin.
  Summary.ResourceFolder.clear();
  if (Error Failure = OnSuccess(Summary, Scratch))
    return Failure;
  return 0;
}

} // namespace warpheat
