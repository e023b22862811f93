// Clang's source-based coverage would describe cudafe++'s output, since it does
// not follow line markers. Its gcov counters do, and any version has them.

#include "launcher/gcov/Clang.h"

#include "abi/GcovFolder.h"
#include "launcher/gcov/Object.h"
#include "launcher/gcov/Toolchain.h"
#include "support/LeftOut.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

static std::string withSuffix(StringRef Path, StringRef Suffix) {
  SmallString<128> Changed(Path);
  sys::path::replace_extension(Changed, Suffix);
  return Changed.str().str();
}

Expected<int> compileWithClangsGcov(const Invocation &Compile,
                                    const GeneratedSource &Generated,
                                    const LaunchOptions &Options,
                                    const ScratchFolder &Scratch) {
  const std::string &Driver = Compile.Words.front();
  const std::string Source = normalPath(Generated.Original);
  Expected<std::string> Archive = findClangsRuntime(Driver, Scratch);
  if (!Archive) {
    if (Error Failure = Options.noteLeftOut(
            {Source, HostSide, toString(Archive.takeError())}))
      return Failure;
    return run(Compile.Words);
  }
  GcovCompile Record = {
      .Source = Source,
      .Excluded = excludedFiles(
          Compile.Words, Source,
          systemFolders(Driver, Compile.Words, /*IsCpp=*/true, Scratch),
          Generated.AddedFiles),
      .IsOptimized = optimizes(Compile.Words)};
  if (Error Failure = startGcovObject(Record, Options))
    return Failure;

  // Clang names its .gcno file after the object.
  const bool HasCoverageFlag =
      Compile.has("--coverage") || Compile.has("-coverage");
  const bool UserWantsCounts = HasCoverageFlag ||
                               Compile.has("-fprofile-arcs") ||
                               Compile.has("-ftest-coverage");
  const std::string Notes = joinPath(Record.Folder, abi::GcovNotesName);
  const std::string Object = Compile.valueOf("-o").str();
  const std::string OutputPath =
      UserWantsCounts ? Object : withSuffix(Notes, "o");
  Command Words = Compile.Words;
  append_range(Words, Command{"--coverage", "-fprofile-update=atomic",
                              "-fprofile-exclude-files=" + Record.Excluded,
                              "-fno-lto", "-w", "-o", OutputPath});
  if (!Options.OptimizesHost)
    Words.emplace_back("-O0");
  Expected<int> Status = run(Words);
  if (!Status || *Status != 0)
    return Status;
  if (Error Failure = UserWantsCounts
                          ? copyFile(withSuffix(Object, "gcno"), Notes)
                          : copyFile(OutputPath, Object))
    return Failure;
  if (Error Failure =
          GcovRuntime{*Archive, Record.Folder, UserWantsCounts}.addTo(Object,
                                                                      Scratch))
    return Failure;
  return 0;
}

} // namespace warpheat
