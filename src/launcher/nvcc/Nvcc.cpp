// nvcc has no profile flags, no plugins and no way to run a tool between its
// own tools. But it lists its steps (--dryrun), and all that passes between
// them is text: PTX for the device, and C++ for the host. So the launcher runs
// those steps itself, and edits the text on the way.

#include "launcher/nvcc/Nvcc.h"

#include "launcher/Compilers.h"
#include "launcher/Profiles.h"
#include "launcher/gcov/Clang.h"
#include "launcher/gcov/Gcc.h"
#include "launcher/gcov/Toolchain.h"
#include "launcher/nvcc/Depfile.h"
#include "launcher/nvcc/DeviceSteps.h"
#include "launcher/nvcc/HostCode.h"
#include "launcher/nvcc/HostSource.h"
#include "launcher/nvcc/LoadedModules.h"
#include "launcher/nvcc/OnCpu.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

namespace {

struct NvccBuild {
  Expected<int> runAll();
  Expected<int> runStep(const NvccStep &Step);
  Expected<int> runLine(const NvccStep &Tool) const;
  Expected<int> compileHost(const NvccStep &HostCompile);
  Expected<int> coverHost(const NvccStep &HostCompile, StringRef Source) const;
  NvccStep withPermanentGcovNames(const NvccStep &HostCompile,
                                  StringRef Source) const;
  bool preprocessesForGcov(const NvccStep &Preprocess) const;
  bool followsCicc(const NvccStep &Ptxas) const;
  bool instrumentsLoadedModules() const;
  Compiled summarize() const;

  const DryRun &Run;
  const NvccOptions &UserOptions;
  const ProfileFlags &Flags;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  /// What depfiles list besides the sources.
  std::vector<std::string> Profiles;
  HostRuntime Runtime = HostRuntime::None;
  DeviceSteps Device{Run, Flags, Options, Scratch};
};

} // namespace

/// Returns what a link needs besides the user's libraries. Intercept.cpp
/// explains why, and adds the same to the other links of a --build.
static Command addedLibraries(const NvccStep &Link,
                              const LaunchOptions &Options) {
  Command Added;
  const std::optional<std::string> &HostCounters = Options.HostCounterRuntime;
  if (HostCounters && sys::fs::exists(*HostCounters))
    Added.push_back(*HostCounters);
  if (Link.has("-lcudart"))
    append_range(Added, Command{"-ldl", "-lpthread"});
  return Added;
}

/// Runs a step's line in a shell. A long line goes in a script, since Linux
/// limits one argument to 128 KiB, and a link may list thousands of files.
Expected<int> NvccBuild::runLine(const NvccStep &Tool) const {
  constexpr size_t MaxArgumentBytes = 100000;
  if (Tool.Line.size() <= MaxArgumentBytes)
    return run(Tool.shellCommand());
  const std::string Script = Scratch.file("step.sh");
  if (Error Failure = writeFile(Script, Tool.Line + "\n"))
    return Failure;
  return run({"/bin/sh", Script});
}

static constexpr StringLiteral GcovFlags[] = {
    "--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage"};

/// Returns \p LinkStub without gcov's flags. With them, the program would
/// create the temporary folder again, to save the stub's counts in it.
static NvccStep withoutGcovFlags(NvccStep LinkStub) {
  for (const StringRef Flag : GcovFlags)
    if (LinkStub.has(Flag))
      LinkStub = LinkStub.without(Flag);
  return LinkStub;
}

/// Returns \p HostCompile, changed so that the files of the user's gcov flags
/// outlive the build. They are named after the object. If the object is
/// temporary, they get the names that GCC gives them when it also links, such
/// as app-main.gcno.
NvccStep NvccBuild::withPermanentGcovNames(const NvccStep &HostCompile,
                                           StringRef Source) const {
  const std::string Program = UserOptions.valueOf("-o", "--output-file");
  if (!HostCompile.output().starts_with(Scratch.path()) ||
      HostCompile.has("-dumpbase") ||
      sys::path::filename(HostCompile.Words.front()).contains("clang") ||
      none_of(GcovFlags, [&](StringRef Flag) { return HostCompile.has(Flag); }))
    return HostCompile;
  return HostCompile.with(
      {"-dumpbase", absolutePath(Program.empty() ? "a" : Program) + "-" +
                        sys::path::stem(Source).str()});
}

Expected<int> NvccBuild::coverHost(const NvccStep &HostCompile,
                                   StringRef Source) const {
  const GeneratedSource Generated = {Source.str(), generatedFiles()};
  if (!isGcc(HostCompile.Words.front(), Scratch))
    return compileWithClangsGcov(HostCompile, Generated, Options, Scratch);
  // With a response file, GCC's steps would name temporary files that it has
  // already deleted.
  Expected<Command> Words = expandResponseFiles(HostCompile.Words);
  if (!Words)
    return Words.takeError();
  if (*Words == HostCompile.Words)
    *Words = {"/bin/sh", "-c", HostCompile.Line + R"( "$@")", "sh"};
  Compiled Unused;
  return compileWithGcov(*Words, Generated, Options, Scratch, Unused);
}

/// Returns true if \p Preprocess is for host code that gcov will compile at
/// -O0. It then needs -O0 too, since what headers select for optimized code
/// does not compile without optimization.
bool NvccBuild::preprocessesForGcov(const NvccStep &Preprocess) const {
  return Options.CoversHost && !Options.OptimizesHost &&
         any_of(Run.Steps, [&](const NvccStep &Split) {
           return Split.Action == NvccStep::Split &&
                  Split.has(Preprocess.output());
         });
}

Expected<int> NvccBuild::compileHost(const NvccStep &HostCompile) {
  const NvccUnit *Unit = Run.unitOf(HostCompile);
  const StringRef Source = Unit ? StringRef(Unit->Source) : HostCompile.input();
  auto Compile = [&](const NvccStep &Edited) {
    const NvccStep WithNames = withPermanentGcovNames(Edited, Source);
    return Options.CoversHost ? coverHost(WithNames, Source)
                              : runLine(WithNames);
  };
  const HostAdditions Added = {.Runtime = Runtime,
                               .HasCpuStubs = Unit && Options.OnCpu};
  if (Runtime == HostRuntime::None && !Added.HasCpuStubs)
    return Compile(HostCompile);
  if (Unit && Runtime != HostRuntime::None)
    if (Error Failure = Device.editStub(*Unit))
      return Failure;
  if (Added.HasCpuStubs)
    if (Error Failure = embedPtx(*Unit, Scratch))
      return Failure;
  if (Unit && Options.CoversHost)
    if (Error Failure = separateGeneratedCode(*Unit))
      return Failure;
  return compileHostCode(HostCompile, Added, Compile, Scratch);
}

/// Returns true if \p Ptxas assembles the output of a cicc step. DeviceSteps
/// runs those two together.
bool NvccBuild::followsCicc(const NvccStep &Ptxas) const {
  return any_of(Run.Steps, [&](const NvccStep &Cicc) {
    return Cicc.Action == NvccStep::Cicc && Ptxas.has(Cicc.output());
  });
}

bool NvccBuild::instrumentsLoadedModules() const {
  return !Run.Units.empty() && all_of(Run.Units, [&](const NvccUnit &Unit) {
    return Unit.Stub.empty() && Device.isInstrumented(Unit);
  });
}

Expected<int> NvccBuild::runStep(const NvccStep &Step) {
  auto ToStatus = [](Error Failure) {
    return Failure ? Expected<int>(std::move(Failure)) : 0;
  };
  switch (Step.Action) {
  case NvccStep::Preprocess:
    return runLine(preprocessesForGcov(Step) ? Step.with({"-O0", "-w"}) : Step);
  case NvccStep::Dependencies:
    return ToStatus(writeDepfile(Step, Run, UserOptions, Profiles));
  case NvccStep::OptionsFile:
    return ToStatus(
        writeFile(Step.optionsFile().first, Step.optionsFile().second));
  case NvccStep::Remove:
    // nvcc does this itself, and some of the files are never made.
    std::ignore =
        sys::fs::remove(StringRef(Step.Line).split(' ').second.trim());
    return 0;
  case NvccStep::Cicc:
    return Device.compile(Step);
  case NvccStep::Ptxas:
    return Options.OnCpu || followsCicc(Step) ? 0 : runLine(Step);
  case NvccStep::HostCompile:
    return compileHost(Step);
  // The CPU device links relocatable code as it loads it.
  case NvccStep::Fatbinary:
    if (!Options.OnCpu && instrumentsLoadedModules())
      return runLine(withoutCompression(Step));
    [[fallthrough]];
  case NvccStep::Nvlink:
    return Options.OnCpu ? 0 : runLine(Step);
  case NvccStep::LinkStub:
    return Options.OnCpu ? run({Step.Words.front(), "-c", "-x", "c++",
                                "/dev/null", "-o", Step.output().str()})
                         : runLine(withoutGcovFlags(Step));
  case NvccStep::Link: {
    Expected<NvccStep> Link = Options.OnCpu ? linkForCpu(Step, Scratch) : Step;
    return Link ? runLine(Link->with(addedLibraries(Step, Options)))
                : Link.takeError();
  }
  default:
    return runLine(Step);
  }
}

Expected<int> NvccBuild::runAll() {
  errs() << Run.Messages;
  if (Error Failure = Device.prepare())
    return Failure;
  for (const auto &[Name, Value] : Run.Variables)
    setenv(Name.c_str(), Value.c_str(), /*overwrite=*/1);
  for (const NvccStep &Step : Run.Steps) {
    if (UserOptions.has("-v", "--verbose"))
      errs() << "#$ " << Step.Line << '\n';
    if (Expected<int> Status = runStep(Step); !Status || *Status != 0)
      return Status;
  }
  return 0;
}

static bool hasStep(const DryRun &Run, NvccStep::Kind Action) {
  return any_of(Run.Steps,
                [&](const NvccStep &Step) { return Step.Action == Action; });
}

Compiled NvccBuild::summarize() const {
  Compiled Summary = {.HasDeviceCode = !Run.Units.empty(),
                      .Kernels = Device.SavedKernels};
  size_t NumCompiles = 0;
  for (const NvccUnit &Unit : Run.Units) {
    NumCompiles += Unit.Devices.size();
    Summary.IsRelocatable |=
        any_of(Unit.Devices, std::mem_fn(&NvccDeviceCompile::isRelocatable));
  }
  Summary.ListsKernels = Device.NumSaved == NumCompiles &&
                         !hasStep(Run, NvccStep::Link) &&
                         !hasStep(Run, NvccStep::Nvlink);
  for (const NvccStep &Step : Run.Steps) {
    const NvccUnit *Unit = Run.unitOf(Step);
    if (Step.Action == NvccStep::HostCompile)
      Summary.addSource(Unit ? StringRef(Unit->Source) : Step.input());
    if (Step.Action == NvccStep::HostCompile || Step.Action == NvccStep::Link)
      Summary.addOutput(Step.output(), Scratch);
    if (Step.Action == NvccStep::Dependencies)
      Summary.Depfile = absolutePath(Step.output());
  }
  if (instrumentsLoadedModules())
    for (const NvccUnit &Unit : Run.Units) {
      Summary.addSource(Unit.Source);
      Summary.addOutput(LoadedModule{Unit, Run, Options}.imagePath(), Scratch);
    }
  return Summary.Sources.empty() ? Compiled() : Summary;
}

/// Returns nvcc's dry run, whose temporary files are in \p Scratch. It has no
/// steps if nvcc rejects the command, so that nvcc itself then reports why.
static Expected<DryRun> listSteps(Command Words, const ScratchFolder &Scratch) {
  // nvcc needs both flags to print what it would write to an options file.
  Words.insert(Words.begin() + 1, {"--dryrun", "--verbose"});
  Expected<Logged> Ran =
      runLogged(Words, {.Variables = {{"TMPDIR", Scratch.path()}},
                        .Input = "",
                        .Output = "",
                        .Errors = Scratch.file("steps")});
  if (!Ran)
    return Ran.takeError();
  return Ran->Status == 0 ? DryRun::parse(Ran->Printed) : DryRun();
}

static bool needsLauncher(const DryRun &Run, const ProfileFlags &Flags,
                          const LaunchOptions &Options) {
  if (any_of(Run.Steps, [&](const NvccStep &Step) {
        return Step.Action == NvccStep::Link &&
               !addedLibraries(Step, Options).empty();
      }))
    return true;
  if (Options.OnCpu)
    return hasStep(Run, NvccStep::HostCompile) ||
           hasStep(Run, NvccStep::LinkStub);
  return Flags.concernDevice() &&
         (hasStep(Run, NvccStep::HostCompile) || !Run.Units.empty());
}

Expected<int> compileWithNvcc(const ProfileFlags &Flags,
                              const LaunchOptions &Options,
                              CompileObserver OnSuccess) {
  Command Words = withoutCache(Flags.hostCommand());
  if (Options.OnCpu)
    Words = nvccCommandForCpu(std::move(Words));
  Expected<NvccOptions> UserOptions = NvccOptions::read(Words);
  if (!UserOptions)
    return UserOptions.takeError();
  if (UserOptions->has("-dryrun", "--dryrun"))
    return run(Words);
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  Expected<DryRun> Run = listSteps(Words, *Scratch);
  if (!Run)
    return Run.takeError();

  NvccBuild Build = {*Run, *UserOptions, Flags, Options, *Scratch,
                     // Depfiles must not list a --build's temporary profiles.
                     OnSuccess ? Command() : profileDependencies(Flags)};
  if (Error Failure = hostRuntimeFor(Flags, Options).moveInto(Build.Runtime))
    return Failure;
  const bool RunsSteps = (Options.PtxFolder && !Run->Units.empty()) ||
                         Build.instrumentsLoadedModules() ||
                         needsLauncher(*Run, Flags, Options);
  // This reports the files that get no counters.
  if (!RunsSteps && Options.ForCover)
    if (Error Failure = Build.Device.prepare())
      return Failure;
  Expected<int> Status = RunsSteps ? Build.runAll() : run(Words);
  if (Status && *Status == 0 && OnSuccess)
    if (Error Failure = OnSuccess(Build.summarize(), *Scratch))
      return Failure;
  return Status;
}

} // namespace warpheat
