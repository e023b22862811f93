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
/// The first GCC with both -fprofile-note and -fprofile-exclude-files.
static constexpr unsigned FirstWithProfileNote = 10;

namespace {

struct GcovBuild {
  bool isInstrumented(const GccStep &Compiler) const;
  std::string sourceOf(const GccStep &Compiler) const;
  Error findTools();
  Expected<int> compile(const GccStep &Compiler);
  void addToSummary(const GccStep &Tool, Compiled &Summary) const;
  Expected<int> runAll(Compiled &Summary);

  const GccSteps &Gcc;
  const GeneratedSource &Generated;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  /// The runtime for the object whose source was compiled last.
  GcovRuntime Runtime = {};
};

} // namespace

/// Returns true if \p Compiler gets counters. A configure script's trial
/// compiles do not, so that their results stay the same.
bool GcovBuild::isInstrumented(const GccStep &Compiler) const {
  return Gcc.assemblerOf(Compiler) && !Compiler.source().empty() &&
         !sys::path::filename(Compiler.source()).starts_with("conftest") &&
         !Compiler.source().contains("/meson-private/");
}

std::string GcovBuild::sourceOf(const GccStep &Compiler) const {
  return normalPath(Generated.Original.empty() ? Compiler.source()
                                               : Generated.Original);
}

/// Finds libgcov, or returns the reason why the command cannot have counters.
Error GcovBuild::findTools() {
  if (Gcc.Version.getMajor() < OldestVersion)
    return failure("GCC {0} compiles it; use GCC {1} or later",
                   Gcc.Version.getMajor(), OldestVersion);
  if (Triple(Gcc.Target).getArch() != Triple(sys::getProcessTriple()).getArch())
    return failure("it is compiled for {0}", Gcc.Target);
  for (const GccStep &Compiler : Gcc.Steps)
    for (const StringRef Flag :
         {"-m16", "-m32", "-mx32", "-ffreestanding", "-nostdinc"})
      if (isInstrumented(Compiler) && Compiler.has(Flag))
        return failure("it is compiled with {0}", Flag);
  return findLibgcov(Gcc, Scratch).moveInto(Runtime.Archive);
}

static Command unoptimizedFlags() {
  // With -Werror, _FORTIFY_SOURCE and precompiled headers would fail at -O0.
  return {"-O0", "-Wno-cpp", "-Wno-invalid-pch"};
}

/// Returns the optimization flags for a compile with counters. GCC adds
/// counters after it has begun to optimize, and by then lines are gone and
/// conditions are merged. So code that must be optimized at least skips the
/// passes that come before the counters.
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
      .IsFromGcc = true,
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
  Runtime.UserWantsCounts = any_of(Compiler.Words, [](StringRef Word) {
    return Word == "-fprofile-arcs" || Word.starts_with("-fprofile-generate");
  });

  Command Words;
  // A report must find the sources, even if a release build remaps their paths.
  for (StringRef Word : Compiler.Words)
    if (Word.consume_front("-ffile-prefix-map="))
      Words.push_back("-fmacro-prefix-map=" + Word.str());
    else if (!Word.starts_with("-fprofile-prefix-map="))
      Words.push_back(Word.str());
  append_range(Words, optimizationFlags(Options));
  append_range(Words, Command{"-fprofile-arcs", "-ftest-coverage",
                              "-fprofile-update=atomic", "-fno-lto",
                              "-fno-branch-probabilities"});
  const bool HasProfileNote = Gcc.Version.getMajor() >= FirstWithProfileNote;
  if (HasProfileNote)
    append_range(Words, Command{"-fprofile-note=" + Notes,
                                "-fprofile-exclude-files=" + Record.Excluded});
  // GCC may delete the .gcda file that it expects the program to write.
  if (!Runtime.UserWantsCounts)
    Words.push_back("-fprofile-dir=" + Record.Folder);
  // An older GCC names its .gcno file after -auxbase. That option also names
  // the .gcda file, so it cannot be changed if the user wants that file.
  const bool SetsAuxBase = !HasProfileNote && !Runtime.UserWantsCounts;
  if (SetsAuxBase)
    append_range(Words,
                 Command{"-auxbase", StringRef(Notes).rsplit('.').first.str()});
  Expected<int> Status = run(Words, {.Variables = Compiler.Variables});
  if (!Status || *Status != 0)
    return Status;

  if (!HasProfileNote && !SetsAuxBase) {
    const std::string DefaultNotes = Compiler.outputStem() + ".gcno";
    if (Error Failure = copyFile(DefaultNotes, Notes))
      return Failure;
    std::ignore = sys::fs::remove(DefaultNotes);
  }
  if (Compiler.has("-ftest-coverage")) {
    const std::string UsersNotes =
        Compiler.joinedValueOf("-fprofile-note=").str();
    if (Error Failure =
            copyFile(Notes, UsersNotes.empty() ? Compiler.outputStem() + ".gcno"
                                               : UsersNotes))
      return Failure;
  }
  return 0;
}

void GcovBuild::addToSummary(const GccStep &Tool, Compiled &Summary) const {
  if (!Tool.isCompiler()) {
    // Without -o, the linker's command does not name its output.
    const bool Links = sys::path::filename(Tool.Words.front()) == "collect2";
    Summary.addOutput(Links && !Tool.has("-o") ? "a.out" : Tool.output(),
                      Scratch);
    return;
  }
  Summary.addSource(Tool.source());
  for (const StringRef Flag : {"-MD", "-MMD", "-MF"})
    if (sys::fs::is_regular_file(Tool.valueOf(Flag)))
      Summary.Depfile = absolutePath(Tool.valueOf(Flag));
}

Expected<int> GcovBuild::runAll(Compiled &Summary) {
  const GccStep *Assembler = nullptr;
  for (const GccStep &Step : Gcc.Steps) {
    Command Words = Step.Words;
    // With -save-temps, the preprocessor is a step of its own.
    if (Step.isCompiler() && !Options.OptimizesHost)
      append_range(Words, unoptimizedFlags());
    Expected<int> Status = isInstrumented(Step)
                               ? compile(Step)
                               : run(Words, {.Variables = Step.Variables});
    if (!Status || *Status != 0)
      return Status;
    if (isInstrumented(Step))
      Assembler = Gcc.assemblerOf(Step);
    if (&Step == Assembler)
      if (Error Failure = Runtime.addTo(Step.output().str(), Scratch))
        return Failure;
    addToSummary(Step, Summary);
  }
  return 0;
}

Expected<int> compileWithGcov(const Command &Words,
                              const GeneratedSource &Generated,
                              const LaunchOptions &Options,
                              const ScratchFolder &Scratch, Compiled &Summary) {
  Expected<GccSteps> Gcc = GccSteps::list(Words, Scratch);
  if (!Gcc)
    return Gcc.takeError();
  GcovBuild Build = {*Gcc, Generated, Options, Scratch};
  std::vector<std::string> Sources;
  for (const GccStep &Compiler : Gcc->Steps)
    if (Build.isInstrumented(Compiler))
      Sources.push_back(Build.sourceOf(Compiler));
  if (Sources.empty())
    return run(Words);
  const std::string WhyNoCounters = toString(Build.findTools());
  if (WhyNoCounters.empty())
    return Build.runAll(Summary);
  for (const std::string &Source : Sources)
    if (Error Failure = Options.noteLeftOut({Source, HostSide, WhyNoCounters}))
      return Failure;
  return run(Words);
}

} // namespace warpheat
