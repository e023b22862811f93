// The launcher runs the driver's steps itself, so that each object can get its
// own folder and libgcov (Object.h), even in a command that also links. The
// user's own gcov flags still get their files.

#include "launcher/gcov/Gcc.h"

#include "abi/GcovFolder.h"
#include "launcher/gcov/Object.h"
#include "launcher/gcov/Toolchain.h"
#include "support/LeftOut.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned OldestVersion = 8;
/// The first with both -fprofile-note and -fprofile-exclude-files.
static constexpr unsigned VersionThatPlacesNotes = 10;

namespace {

struct GcovBuild {
  bool counts(const GccStep &Step) const;
  std::string sourceOf(const GccStep &Compiler) const;
  Error findTools();
  Expected<int> compile(const GccStep &Compiler);
  void describe(const GccStep &Step, Compiled &Made) const;
  Expected<int> runAll(Compiled &Made);

  const GccSteps &Gcc;
  const GeneratedSource &Generated;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  /// For the object whose source was compiled last.
  GcovRuntime Runtime = {};
};

} // namespace

/// A configure step's trial compile must give the answer that it always would.
bool GcovBuild::counts(const GccStep &Step) const {
  return Gcc.assemblerOf(Step) && !Step.source().empty() &&
         !sys::path::filename(Step.source()).starts_with("conftest") &&
         !Step.source().contains("/meson-private/");
}

std::string GcovBuild::sourceOf(const GccStep &Compiler) const {
  return normalPath(Generated.Original.empty() ? Compiler.source()
                                               : Generated.Original);
}

/// An error says why the command cannot have counters.
Error GcovBuild::findTools() {
  if (Gcc.Version.getMajor() < OldestVersion)
    return failure("GCC {0} compiles it; use GCC {1} or later",
                   Gcc.Version.getMajor(), OldestVersion);
  if (Triple(Gcc.Target).getArch() != Triple(sys::getProcessTriple()).getArch())
    return failure("it is compiled for {0}", Gcc.Target);
  for (const GccStep &Step : Gcc.Steps)
    for (const StringRef Flag :
         {"-m16", "-m32", "-mx32", "-ffreestanding", "-nostdinc"})
      if (counts(Step) && Step.has(Flag))
        return failure("it is compiled with {0}", Flag);
  return findLibgcov(Gcc, Scratch).moveInto(Runtime.Archive);
}

static Command unoptimizedFlags() {
  // With -Werror, _FORTIFY_SOURCE and a precompiled header would object.
  return {"-O0", "-Wno-cpp", "-Wno-invalid-pch"};
}

/// GCC adds its counters after it has begun to optimize, and by then lines are
/// gone and conditions are joined. Code that must be optimized at least skips
/// the passes that come before the counters.
static Command optimizationFlags(const LaunchOptions &Options) {
  return Options.OptimizesHost ? Command{"-fno-early-inlining",
                                         "-fdisable-tree-early_optimizations"}
                               : unoptimizedFlags();
}

Expected<int> GcovBuild::compile(const GccStep &Compiler) {
  const std::string Source = sourceOf(Compiler);
  const bool IsCpp = StringRef(Compiler.Words.front()).ends_with("plus");
  GcovCompile Record = {
      .Source = Source,
      .IsGccs = true,
      .Excluded = excludedFiles(
          Compiler.Words, Source,
          systemFolders(Gcc.Driver, Compiler.Words, IsCpp, Scratch),
          Generated.AddedFiles),
      .IsOptimized = optimizes(Compiler.Words)};
  if (Error Failure = startGcovObject(Record, Options))
    return Failure;
  Runtime.Folder = Record.Folder;
  Runtime.CatchesSignals = Generated.Original.empty();
  const std::string Notes = joinPath(Record.Folder, abi::GcovNotesName);
  Runtime.IsUsers = any_of(Compiler.Words, [](StringRef Word) {
    return Word == "-fprofile-arcs" || Word.starts_with("-fprofile-generate");
  });

  Command Words;
  // A report must find the sources, whatever a release is to call them.
  for (StringRef Word : Compiler.Words)
    if (Word.consume_front("-ffile-prefix-map="))
      Words.push_back("-fmacro-prefix-map=" + Word.str());
    else if (!Word.starts_with("-fprofile-prefix-map="))
      Words.push_back(Word.str());
  append_range(Words, optimizationFlags(Options));
  append_range(Words, Command{"-fprofile-arcs", "-ftest-coverage",
                              "-fprofile-update=atomic", "-fno-lto",
                              "-fno-branch-probabilities"});
  const bool PlacesNotes = Gcc.Version.getMajor() >= VersionThatPlacesNotes;
  if (PlacesNotes)
    append_range(Words, Command{"-fprofile-note=" + Notes,
                                "-fprofile-exclude-files=" + Record.Excluded});
  // GCC may remove the file of counts that it expects the program to write.
  if (!Runtime.IsUsers)
    Words.push_back("-fprofile-dir=" + Record.Folder);
  // An older GCC names its notes after this stem, but also the user's counts.
  const bool MovesStem = !PlacesNotes && !Runtime.IsUsers;
  if (MovesStem)
    append_range(Words,
                 Command{"-auxbase", StringRef(Notes).rsplit('.').first.str()});
  Expected<int> Status = run(Words, {.Variables = Compiler.Variables});
  if (!Status || *Status != 0)
    return Status;

  if (!PlacesNotes && !MovesStem) {
    const std::string Written = Compiler.outputStem() + ".gcno";
    if (Error Failure = copyFile(Written, Notes))
      return Failure;
    std::ignore = sys::fs::remove(Written);
  }
  if (Compiler.has("-ftest-coverage")) {
    const std::string Named = Compiler.joinedValueOf("-fprofile-note=").str();
    if (Error Failure = copyFile(
            Notes, Named.empty() ? Compiler.outputStem() + ".gcno" : Named))
      return Failure;
  }
  return 0;
}

void GcovBuild::describe(const GccStep &Step, Compiled &Made) const {
  if (!Step.isCompiler()) {
    // The driver does not tell the linker its default.
    const bool Links = sys::path::filename(Step.Words.front()) == "collect2";
    Made.addOutput(Links && !Step.has("-o") ? "a.out" : Step.output(), Scratch);
    return;
  }
  Made.addSource(Step.source());
  for (const StringRef Flag : {"-MD", "-MMD", "-MF"})
    if (sys::fs::is_regular_file(Step.valueOf(Flag)))
      Made.Depfile = absolutePath(Step.valueOf(Flag));
}

Expected<int> GcovBuild::runAll(Compiled &Made) {
  const GccStep *Assembler = nullptr;
  for (const GccStep &Step : Gcc.Steps) {
    Command Words = Step.Words;
    // With -save-temps, the preprocessor is a step of its own.
    if (Step.isCompiler() && !Options.OptimizesHost)
      append_range(Words, unoptimizedFlags());
    Expected<int> Status = counts(Step)
                               ? compile(Step)
                               : run(Words, {.Variables = Step.Variables});
    if (!Status || *Status != 0)
      return Status;
    if (counts(Step))
      Assembler = Gcc.assemblerOf(Step);
    if (&Step == Assembler)
      if (Error Failure = Runtime.addTo(Step.output().str(), Scratch))
        return Failure;
    describe(Step, Made);
  }
  return 0;
}

Expected<int> compileWithGcov(const Command &Words,
                              const GeneratedSource &Generated,
                              const LaunchOptions &Options,
                              const ScratchFolder &Scratch, Compiled &Made) {
  Expected<GccSteps> Gcc = GccSteps::list(Words, Scratch);
  if (!Gcc)
    return Gcc.takeError();
  GcovBuild Build = {*Gcc, Generated, Options, Scratch};
  std::vector<std::string> Sources;
  for (const GccStep &Step : Gcc->Steps)
    if (Build.counts(Step))
      Sources.push_back(Build.sourceOf(Step));
  if (Sources.empty())
    return run(Words);
  const std::string Obstacle = toString(Build.findTools());
  if (Obstacle.empty())
    return Build.runAll(Made);
  for (const std::string &Source : Sources)
    if (Error Failure = Options.noteLeftOut({Source, HostSide, Obstacle}))
      return Failure;
  return run(Words);
}

} // namespace warpheat
