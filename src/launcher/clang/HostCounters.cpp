// The file formats of Clang's source-based coverage change with its version,
// and LLVM reads only those of its own version. The formats of Clang's gcov
// counters stay the same, so those counters are used.
//
// Clang adds them before it optimizes, so the user's optimization level is
// kept, and precompiled headers stay valid.

#include "launcher/clang/HostCounters.h"

#include "abi/GcovFolder.h"
#include "launcher/clang/Instrument.h"
#include "launcher/gcov/Object.h"
#include "launcher/gcov/Toolchain.h"
#include "support/LeftOut.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral NotesFlag = "-coverage-notes-file=";
static constexpr StringLiteral CountsFlag = "-coverage-data-file=";

Expected<int> compileWithHostCounters(Job Compile, const std::string &Driver,
                                      const LaunchOptions &Options,
                                      const ScratchFolder &Scratch) {
  GcovCompile Record = {.Source = normalPath(Compile.sourcePath())};
  GcovRuntime Runtime = {.UserWantsCounts =
                             !Compile.joinedValueOf(CountsFlag).empty()};
  if (Error Missing =
          findClangsRuntime(Driver, Scratch).moveInto(Runtime.Archive)) {
    const LeftOutFile LeftOut = {Record.Source, HostSide,
                                 toString(std::move(Missing))};
    Error Failure = Options.noteLeftOut(LeftOut);
    return Failure ? Expected<int>(std::move(Failure))
                   : run(Compile.withAdded());
  }
  Record.Excluded =
      excludedFiles(Compile.Words, Record.Source, Compile.systemFolders(), {});
  if (Error Failure = startGcovObject(Record, Options))
    return Failure;
  Runtime.Folder = Record.Folder;

  const std::string Notes = joinPath(Record.Folder, abi::GcovNotesName);
  const std::string UsersNotes = Compile.joinedValueOf(NotesFlag).str();
  if (UsersNotes.empty())
    Compile.Added.push_back((NotesFlag + Notes).str());
  if (!Runtime.UserWantsCounts)
    Compile.Added.push_back((CountsFlag + Notes + abi::GcovCountsSuffix).str());
  useRealPaths(Compile);
  // Lifetime markers would count as code on the lines that leave a variable's
  // scope.
  append_range(Compile.Added,
               Command{"-disable-lifetime-markers", "-fprofile-update=atomic",
                       "-fprofile-exclude-files=" + Record.Excluded});
  Expected<int> Status = run(Compile.withAdded());
  if (!Status || *Status != 0)
    return Status;
  if (Error Failure =
          UsersNotes.empty() ? Error::success() : copyFile(UsersNotes, Notes))
    return Failure;
  if (Error Failure = Runtime.addTo(Compile.valueOf("-o").str(), Scratch))
    return Failure;
  return 0;
}

} // namespace warpheat
