// `--coverage` alone would not do. It writes into the user's tree, every link
// would need it too, and a program has only one libgcov, which refuses the
// objects of another version. nvcc often uses an older GCC than the rest of a
// project does.
//
// So each object gets a folder (abi/GcovFolder.h), and is joined with a private
// copy of its compiler's library, which saves the counts there. Any link then
// works unchanged.

#include "launcher/gcov/Object.h"

#include "abi/GcovFolder.h"
#include "launcher/ObjectFiles.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

#include <set>

using namespace llvm;

namespace warpheat {

/// All the objects of a process share these symbols. runtime/GcovFiles.cpp
/// replaces the first two, which are functions.
static constexpr StringLiteral SharedSymbols[] = {"__gcov_dump", "__gcov_reset",
                                                  "__gcov_indirect_call"};

static std::string realPath(StringRef Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : Real.str().str();
}

std::string excludedFiles(const Command &Words, StringRef Source,
                          std::vector<std::string> SystemFolders,
                          ArrayRef<std::string> GeneratedFiles) {
  SystemFolders.push_back(libraryPath(""));
  std::set<std::string> Patterns(GeneratedFiles.begin(), GeneratedFiles.end());
  for (const std::string &Folder : SystemFolders) {
    const std::string Real = realPath(Folder);
    if (StringRef(realPath(Source)).starts_with(Real + "/"))
      continue;
    // A compiler names a header by either path.
    for (const StringRef Path : {Folder, Real}) {
      std::string Pattern = "^" + Regex::escape(Path.rtrim('/')) + "/";
      std::ranges::replace(Pattern, ';', '.');
      Patterns.insert(Pattern);
    }
  }
  for (StringRef Word : Words)
    if (Word.consume_front("-fprofile-exclude-files=") && !Word.empty())
      Patterns.insert(Word.str());
  return join(Patterns, ";");
}

Error startGcovObject(GcovCompile &Record, const LaunchOptions &Options) {
  SmallString<128> Folder;
  if (const std::error_code Cause = sys::fs::createUniqueDirectory(
          joinPath(Options.CoverFolder, "gcov"), Folder))
    return createFileError(Options.CoverFolder, Cause);
  Record.Folder = Folder.str();
  Record.WorkingFolder = absolutePath("");
  return Record.write();
}

/// Copies the object \p Joined to \p To, and makes the symbols that it has from
/// \p Library private to it. The object's counts go to \p Folder.
static Error hideLibrary(StringRef Library, StringRef Joined, StringRef Folder,
                         StringRef To) {
  auto Bytes = errorOrToExpected(MemoryBuffer::getFile(Library));
  if (!Bytes)
    return createFileError(Library, Bytes.takeError());
  auto Archive = object::Archive::create(**Bytes);
  if (!Archive)
    return createFileError(Library, Archive.takeError());
  objcopy::ConfigManager Changes;
  for (const StringRef Name :
       {WARPHEAT_GCOV_FOLDER, WARPHEAT_GCOV_IS_USERS, WARPHEAT_GCOV_OPEN,
        WARPHEAT_GCOV_DUMP, WARPHEAT_GCOV_RESET})
    addName(Changes.Common.SymbolsToLocalize, Name);
  BumpPtrAllocator Memory;
  StringSaver Names(Memory);
  for (const object::Archive::Symbol &Symbol : (*Archive)->symbols()) {
    const StringRef Name = Symbol.getName();
    if (is_contained(SharedSymbols, Name))
      continue;
    addName(Changes.Common.SymbolsToLocalize, Name);
    // Before GCC 10, libgcov has common symbols, which cannot be local. So each
    // symbol also gets a unique name.
    Changes.Common.SymbolsToRename[Name] =
        Names.save(Name + "." + sys::path::filename(Folder));
  }
  return copyWithChanges(Joined, To, Changes);
}

static Error joinRuntime(const GcovRuntime &Runtime, const std::string &Object,
                         const ScratchFolder &Scratch) {
  const std::string Settings = Scratch.file("gcov-settings.o");
  const std::string Library = Scratch.file("gcov.a");
  const std::string Joined = Scratch.file("with-gcov.o");
  const std::string Text =
      formatv(".globl {0}, {1}\n{0}: .asciz {2}\n{1}: .byte {3}\n",
              WARPHEAT_GCOV_FOLDER, WARPHEAT_GCOV_IS_USERS,
              cLiteral(Runtime.Folder), Runtime.UserWantsCounts ? 1 : 0);
  objcopy::ConfigManager Changes;
  for (const StringRef Name : {"open", "open64"})
    Changes.Common.SymbolsToRename[Name] = WARPHEAT_GCOV_OPEN;
  for (const StringRef Name : SharedSymbols)
    addName(Changes.Common.SymbolsToWeaken, Name);
  const bool IsClangs = StringRef(Runtime.Archive).contains("libclang_rt");
  const std::string Dump = IsClangs ? "llvm_writeout_files" : "__gcov_dump_int";
  const std::string Reset =
      IsClangs ? "llvm_reset_counters" : "__gcov_reset_int";
  if (Error Failure =
          joinErrors(assembleData(Text, Settings),
                     copyWithChanges(Runtime.Archive, Library, Changes)))
    return Failure;
  Command Link = {"ld", "-r", "-u", Dump, "-u", Reset, "-o", Joined};
  Link.push_back("--defsym=" WARPHEAT_GCOV_DUMP "=" + Dump);
  Link.push_back("--defsym=" WARPHEAT_GCOV_RESET "=" + Reset);
  append_range(Link,
               Command{Object, Settings, libraryPath("gcov-files.o"), Library});
  if (Runtime.CatchesSignals)
    Link.push_back(libraryPath("gcov-signals.o"));
  Expected<int> Status = run(Link);
  if (!Status)
    return Status.takeError();
  if (*Status != 0)
    return failure("ld could not add {0} to {1}", Runtime.Archive, Object);
  return hideLibrary(Library, Joined, Runtime.Folder, Object);
}

Error GcovRuntime::addTo(const std::string &Object,
                         const ScratchFolder &Scratch) const {
  if (!sys::fs::is_regular_file(Object))
    return Error::success();
  Error Failure = joinRuntime(*this, Object, Scratch);
  if (Failure)
    std::ignore = sys::fs::remove(Object);
  return Failure;
}

} // namespace warpheat
