// `--coverage` alone would not do. It writes into the user's tree, every link
// would need it too, and a program has only one libgcov, which refuses the
// objects of another version. nvcc often uses an older GCC than the rest of a
// project does.
//
// So the launcher runs the driver's steps itself. It gives each compile a
// folder (abi/GcovFolder.h), and joins the object with a private copy of its
// compiler's libgcov, which saves the counts there. Any link then works
// unchanged. The user's own gcov flags still get their files.

#include "launcher/gcc/Gcov.h"

#include "abi/GcovFolder.h"
#include "launcher/gcc/Toolchain.h"
#include "profile/GcovCompile.h"
#include "support/LeftOut.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <set>

using namespace llvm;

namespace warpheat {

/// The first with -fprofile-note.
static constexpr unsigned OldestVersion = 10;

/// Through these, the copies of libgcov find each other, so that one call of
/// __gcov_dump saves all the counts.
static constexpr StringLiteral SharedSymbols[] = {
    "__gcov_master", "__gcov_dump", "__gcov_reset", "__gcov_indirect_call"};

namespace {

struct GcovBuild {
  bool counts(const GccStep &Step) const;
  std::string sourceOf(const GccStep &Compiler) const;
  Error findTools();
  std::string excludedFiles(const GccStep &Compiler) const;
  Expected<int> compile(const GccStep &Compiler) const;
  Error addLibgcov(const std::string &Object) const;
  Expected<int> runAll(Compiled &Made) const;

  const GccSteps &Gcc;
  const GeneratedSource &Generated;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  std::string Gcov = {};
  std::string Libgcov = {};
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
  if (Error Failure = findGcov(Gcc, Scratch).moveInto(Gcov))
    return Failure;
  return findLibgcov(Gcc, Scratch).moveInto(Libgcov);
}

static std::string realPath(StringRef Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : Real.str().str();
}

std::string GcovBuild::excludedFiles(const GccStep &Compiler) const {
  std::vector<std::string> Folders = systemFolders(Gcc, Compiler, Scratch);
  Folders.push_back(libraryPath(""));
  const std::string Source = realPath(sourceOf(Compiler));
  std::set<std::string> Patterns(Generated.AddedFiles.begin(),
                                 Generated.AddedFiles.end());
  for (const std::string &Folder : Folders) {
    const std::string Real = realPath(Folder);
    if (StringRef(Source).starts_with(Real + "/"))
      continue;
    // GCC names a header by either path.
    for (const StringRef Path : {Folder, Real}) {
      std::string Pattern = "^" + Regex::escape(Path.rtrim('/')) + "/";
      std::ranges::replace(Pattern, ';', '.');
      Patterns.insert(Pattern);
    }
  }
  if (const StringRef Users =
          Compiler.joinedValueOf("-fprofile-exclude-files=");
      !Users.empty())
    Patterns.insert(Users.str());
  return join(Patterns, ";");
}

Command unoptimizedFlags() {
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

/// Tells runtime/GcovFiles.cpp about the object.
static Error addSettings(StringRef AssemblyFile, StringRef Folder,
                         bool IsUsers) {
  Expected<std::string> Assembly = readFile(AssemblyFile);
  if (!Assembly)
    return Assembly.takeError();
  *Assembly += formatv("\n.section .rodata\n.globl {0}, {1}\n"
                       "{0}: .asciz {2}\n{1}: .byte {3}\n",
                       WARPHEAT_GCOV_FOLDER, WARPHEAT_GCOV_IS_USERS,
                       cLiteral(Folder), IsUsers ? 1 : 0);
  return writeFile(AssemblyFile, *Assembly);
}

Expected<int> GcovBuild::compile(const GccStep &Compiler) const {
  SmallString<128> Folder;
  if (const std::error_code Cause = sys::fs::createUniqueDirectory(
          joinPath(Options.CoverFolder, "gcov"), Folder))
    return createFileError(Options.CoverFolder, Cause);
  const GcovCompile Record = {.Folder = Folder.str().str(),
                              .Source = sourceOf(Compiler),
                              .Reader = Gcov,
                              .Excluded = excludedFiles(Compiler),
                              .IsOptimized = Compiler.optimizes()};
  // First, so that `cover` knows of a compile that fails.
  if (Error Failure = Record.write())
    return Failure;
  const std::string Notes = joinPath(Folder, abi::GcovNotesName);
  const bool WantsCounts = any_of(Compiler.Words, [](StringRef Word) {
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
  append_range(Words,
               Command{"-fprofile-arcs", "-ftest-coverage",
                       "-fprofile-update=atomic", "-fno-lto",
                       "-fno-branch-probabilities", "-fprofile-note=" + Notes,
                       "-fprofile-exclude-files=" + Record.Excluded});
  // GCC may remove the file of counts that it expects the program to write.
  if (!WantsCounts)
    Words.push_back("-fprofile-dir=" + Record.Folder);
  Expected<int> Status = run(Words, {.Variables = Compiler.Variables});
  if (!Status || *Status != 0)
    return Status;

  if (Compiler.has("-ftest-coverage")) {
    const std::string Named = Compiler.joinedValueOf("-fprofile-note=").str();
    if (Error Failure = copyFile(
            Notes, Named.empty() ? Compiler.outputStem() + ".gcno" : Named))
      return Failure;
  }
  if (Error Failure = addSettings(Compiler.output(), Folder, WantsCounts))
    return Failure;
  return 0;
}

/// Returns objcopy's options that keep a copy of libgcov to its object.
static Expected<Command> hidingOptions(const std::string &Libgcov) {
  Expected<std::string> Bytes = readFile(Libgcov);
  if (!Bytes)
    return Bytes.takeError();
  auto Archive = object::Archive::create(MemoryBufferRef(*Bytes, Libgcov));
  if (!Archive)
    return createFileError(Libgcov, Archive.takeError());
  Command Hiding = {"-L", WARPHEAT_GCOV_FOLDER, "-L", WARPHEAT_GCOV_IS_USERS,
                    "-L", WARPHEAT_GCOV_OPEN};
  for (const object::Archive::Symbol &Symbol : (*Archive)->symbols())
    append_range(
        Hiding,
        Command{is_contained(SharedSymbols, Symbol.getName()) ? "-W" : "-L",
                Symbol.getName().str()});
  return Hiding;
}

Error GcovBuild::addLibgcov(const std::string &Object) const {
  const std::string Copy = Scratch.file("libgcov.a");
  const std::string Joined = Scratch.file("with-gcov.o");
  Command Hide = {"objcopy", Joined};
  Expected<Command> Hiding = hidingOptions(Libgcov);
  if (!Hiding)
    return Hiding.takeError();
  append_range(Hide, *Hiding);
  // The runtime calls __gcov_dump when a signal ends the program.
  for (const Command &Words :
       {Command{"objcopy", "--redefine-sym=open=" WARPHEAT_GCOV_OPEN, Libgcov,
                Copy},
        Command{"ld", "-r", "-u", "__gcov_dump", "-o", Joined, Object,
                libraryPath("gcov-files.o"), Copy},
        Hide}) {
    Expected<int> Status = run(Words);
    if (!Status)
      return Status.takeError();
    if (*Status != 0)
      return failure("{0} could not add libgcov to {1}", Words.front(), Object);
  }
  return copyFile(Joined, Object);
}

Expected<int> GcovBuild::runAll(Compiled &Made) const {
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
    if (counts(Step)) {
      Assembler = Gcc.assemblerOf(Step);
      Made.Sources.emplace_back(sys::path::filename(Step.source()));
      for (const StringRef Flag : {"-MD", "-MMD", "-MF"})
        if (sys::fs::is_regular_file(Step.valueOf(Flag)))
          Made.Depfile = absolutePath(Step.valueOf(Flag));
    }
    if (&Step == Assembler && sys::fs::is_regular_file(Step.output()))
      if (Error Failure = addLibgcov(Step.output().str())) {
        // A build tool would take it for done.
        std::ignore = sys::fs::remove(Step.output());
        return Failure;
      }
    if (!Step.isCompiler())
      Made.addOutput(Step.output(), Scratch);
    // The driver does not tell the linker its default.
    if (sys::path::filename(Words.front()) == "collect2" && !Step.has("-o"))
      Made.addOutput("a.out", Scratch);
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
  std::string Obstacle;
  if (!Sources.empty()) {
    Obstacle = toString(Build.findTools());
    if (Obstacle.empty())
      return Build.runAll(Made);
  } else if (Gcc->Steps.empty() && !Generated.Original.empty()) {
    Sources = {normalPath(Generated.Original)};
    Obstacle = "nvcc's host compiler is not GCC; name a g++ with -ccbin";
  }
  for (const std::string &Source : Sources)
    if (Error Failure =
            noteLeftOut(Options.CoverFolder, {Source, HostSide, Obstacle}))
      return Failure;
  return run(Words);
}

} // namespace warpheat
