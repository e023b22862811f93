// nvcc has no profile flags, no plugins and no way to run a tool between its
// own. But it lists its steps (--dryrun), and all that passes between them is
// text: PTX for the device, and C++ for the host. So the launcher runs those
// steps itself, and edits the text on the way.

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
  Expected<int> runLine(const NvccStep &Step) const;
  Expected<int> compileHost(const NvccStep &Step);
  Expected<int> coverHost(const NvccStep &Step, StringRef Source) const;
  NvccStep withLastingNotes(const NvccStep &Step, StringRef Source) const;
  bool preprocessesForGcov(const NvccStep &Preprocess) const;
  bool followsCicc(const NvccStep &Ptxas) const;
  bool countsLoadedModules() const;
  Compiled summarize() const;

  const DryRun &Run;
  const NvccOptions &Given;
  const ProfileFlags &Flags;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  /// What depfiles list besides the sources.
  std::vector<std::string> Profiles;
  HostRuntime Runtime = HostRuntime::None;
  DeviceSteps Device{Run, Flags, Options, Scratch};
};

} // namespace

/// Returns what a link needs besides the user's libraries; Intercept.cpp says
/// why, and adds the same to the other links of a --build.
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

/// Linux limits one argument to 128 KiB, and a link may list thousands of
/// files.
Expected<int> NvccBuild::runLine(const NvccStep &Step) const {
  constexpr size_t MaxArgumentBytes = 100000;
  if (Step.Line.size() <= MaxArgumentBytes)
    return run(Step.shellCommand());
  const std::string Script = Scratch.file("step.sh");
  if (Error Failure = writeFile(Script, Step.Line + "\n"))
    return Failure;
  return run({"/bin/sh", Script});
}

static constexpr StringLiteral GcovFlags[] = {
    "--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage"};

/// The program would make the temporary folder again, to save counts in it.
static NvccStep withoutGcovFlags(NvccStep Step) {
  for (const StringRef Flag : GcovFlags)
    if (Step.has(Flag))
      Step = Step.without(Flag);
  return Step;
}

/// The files of the user's gcov flags are named after the object. If that is
/// temporary, they get the names that GCC gives them when it links, such as
/// app-main.gcno.
NvccStep NvccBuild::withLastingNotes(const NvccStep &Step,
                                     StringRef Source) const {
  const std::string Program = Given.valueOf("-o", "--output-file");
  if (!Step.output().starts_with(Scratch.path()) || Step.has("-dumpbase") ||
      sys::path::filename(Step.Words.front()).contains("clang") ||
      none_of(GcovFlags, [&](StringRef Flag) { return Step.has(Flag); }))
    return Step;
  return Step.with({"-dumpbase", absolutePath(Program.empty() ? "a" : Program) +
                                     "-" + sys::path::stem(Source).str()});
}

Expected<int> NvccBuild::coverHost(const NvccStep &Step,
                                   StringRef Source) const {
  const GeneratedSource Generated = {Source.str(), generatedFiles()};
  if (!isGcc(Step.Words.front(), Scratch))
    return compileWithClangsGcov(Step, Generated, Options, Scratch);
  // The steps that GCC lists for a response file name files that are gone.
  Expected<Command> Words = expandResponseFiles(Step.Words);
  if (!Words)
    return Words.takeError();
  if (*Words == Step.Words)
    *Words = {"/bin/sh", "-c", Step.Line + R"( "$@")", "sh"};
  Compiled Unused;
  return compileWithGcov(*Words, Generated, Options, Scratch, Unused);
}

/// Headers for optimized code do not compile without optimization.
bool NvccBuild::preprocessesForGcov(const NvccStep &Preprocess) const {
  return Options.CoversHost && !Options.OptimizesHost &&
         any_of(Run.Steps, [&](const NvccStep &Split) {
           return Split.What == NvccStep::Split &&
                  Split.has(Preprocess.output());
         });
}

Expected<int> NvccBuild::compileHost(const NvccStep &Step) {
  const NvccUnit *Unit = Run.unitOf(Step);
  const StringRef Source = Unit ? StringRef(Unit->Source) : Step.input();
  auto Compile = [&](const NvccStep &Edited) {
    const NvccStep Named = withLastingNotes(Edited, Source);
    return Options.CoversHost ? coverHost(Named, Source) : runLine(Named);
  };
  const HostAdditions Added = {.Runtime = Runtime,
                               .HasCpuStubs = Unit && Options.OnCpu};
  if (Runtime == HostRuntime::None && !Added.HasCpuStubs)
    return Compile(Step);
  if (Unit && Runtime != HostRuntime::None)
    if (Error Failure = Device.editStub(*Unit))
      return Failure;
  if (Added.HasCpuStubs)
    if (Error Failure = embedPtx(*Unit, Scratch))
      return Failure;
  if (Unit && Options.CoversHost)
    if (Error Failure = separateGeneratedCode(*Unit))
      return Failure;
  return compileHostCode(Step, Added, Compile, Scratch);
}

/// DeviceSteps runs each ptxas together with the cicc before it.
bool NvccBuild::followsCicc(const NvccStep &Ptxas) const {
  return any_of(Run.Steps, [&](const NvccStep &Cicc) {
    return Cicc.What == NvccStep::Cicc && Ptxas.has(Cicc.output());
  });
}

bool NvccBuild::countsLoadedModules() const {
  return !Run.Units.empty() && all_of(Run.Units, [&](const NvccUnit &Unit) {
    return Unit.Stub.empty() && Device.counts(Unit);
  });
}

Expected<int> NvccBuild::runStep(const NvccStep &Step) {
  auto Done = [](Error Failure) {
    return Failure ? Expected<int>(std::move(Failure)) : 0;
  };
  switch (Step.What) {
  case NvccStep::Preprocess:
    return runLine(preprocessesForGcov(Step) ? Step.with({"-O0", "-w"}) : Step);
  case NvccStep::Dependencies:
    return Done(writeDepfile(Step, Run, Given, Profiles));
  case NvccStep::OptionsFile:
    return Done(writeFile(Step.optionsFile().first, Step.optionsFile().second));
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
    if (!Options.OnCpu && countsLoadedModules())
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
    if (Given.has("-v", "--verbose"))
      errs() << "#$ " << Step.Line << '\n';
    if (Expected<int> Status = runStep(Step); !Status || *Status != 0)
      return Status;
  }
  return 0;
}

static bool hasStep(const DryRun &Run, NvccStep::Kind What) {
  return any_of(Run.Steps,
                [&](const NvccStep &Step) { return Step.What == What; });
}

Compiled NvccBuild::summarize() const {
  Compiled Made = {.HasDeviceCode = !Run.Units.empty(),
                   .Kernels = Device.KeptKernels};
  size_t NumCompiles = 0;
  for (const NvccUnit &Unit : Run.Units) {
    NumCompiles += Unit.Devices.size();
    Made.IsRelocatable |=
        any_of(Unit.Devices, std::mem_fn(&NvccDeviceCompile::isRelocatable));
  }
  Made.ListsKernels = Device.NumKept == NumCompiles &&
                      !hasStep(Run, NvccStep::Link) &&
                      !hasStep(Run, NvccStep::Nvlink);
  for (const NvccStep &Step : Run.Steps) {
    const NvccUnit *Unit = Run.unitOf(Step);
    if (Step.What == NvccStep::HostCompile)
      Made.addSource(Unit ? StringRef(Unit->Source) : Step.input());
    if (Step.What == NvccStep::HostCompile || Step.What == NvccStep::Link)
      Made.addOutput(Step.output(), Scratch);
    if (Step.What == NvccStep::Dependencies)
      Made.Depfile = absolutePath(Step.output());
  }
  if (countsLoadedModules())
    for (const NvccUnit &Unit : Run.Units) {
      Made.addSource(Unit.Source);
      Made.addOutput(LoadedModule{Unit, Run, Options}.imagePath(), Scratch);
    }
  return Made.Sources.empty() ? Compiled() : Made;
}

/// Without steps if nvcc refuses the command; it tells why best itself. Its
/// temporary files are in \p Scratch.
static Expected<DryRun> listSteps(Command Words, const ScratchFolder &Scratch) {
  // Only with both does it show what it would write to an options file.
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
        return Step.What == NvccStep::Link &&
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
                              CompileObserver Finished) {
  Command Words = withoutCache(Flags.hostCommand());
  if (Options.OnCpu)
    Words = nvccCommandForCpu(std::move(Words));
  Expected<NvccOptions> Given = NvccOptions::read(Words);
  if (!Given)
    return Given.takeError();
  if (Given->has("-dryrun", "--dryrun"))
    return run(Words);
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  Expected<DryRun> Run = listSteps(Words, *Scratch);
  if (!Run)
    return Run.takeError();

  NvccBuild Build = {*Run, *Given, Flags, Options, *Scratch,
                     // The profiles of a --build do not outlive it.
                     Finished ? Command() : profileDependencies(Flags)};
  if (Error Failure = hostRuntimeFor(Flags, Options).moveInto(Build.Runtime))
    return Failure;
  const bool RunsSteps = (Options.PtxFolder && !Run->Units.empty()) ||
                         Build.countsLoadedModules() ||
                         needsLauncher(*Run, Flags, Options);
  // This names the files that get no counters.
  if (!RunsSteps && Options.ForCover)
    if (Error Failure = Build.Device.prepare())
      return Failure;
  Expected<int> Status = RunsSteps ? Build.runAll() : run(Words);
  if (Status && *Status == 0 && Finished)
    if (Error Failure = Finished(Build.summarize(), *Scratch))
      return Failure;
  return Status;
}

} // namespace warpheat
