#include "launcher/gcov/Toolchain.h"

#include "launcher/gcov/GccPattern.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <fnmatch.h>

using namespace llvm;

namespace warpheat {

static std::string pathOfProgram(StringRef Name) {
  const ErrorOr<std::string> Path = sys::findProgramByName(Name);
  return Path ? absolutePath(*Path) : "";
}

bool namesGcc(const Command &Words) {
  const std::string Program = pathOfProgram(Words.front());
  const std::string Real = followLinks(Program);
  // ccache stands in for the compiler that its link is named after.
  const bool IsCache = sys::path::filename(Real) == "ccache";
  return fnmatch(GccPattern, (IsCache ? Program : Real).c_str(),
                 FNM_EXTMATCH) == 0;
}

/// Returns all that a command prints, or "" if it fails.
static std::string captureOutput(const Command &Words,
                                 const ScratchFolder &Scratch) {
  const std::string OutputFile = Scratch.file("answer");
  const std::optional<Logged> Ran = expectedToOptional(
      runLogged(Words, {.Variables = {{"LC_ALL", "C"}, {"CPATH", ""}},
                        .Input = "",
                        .Output = OutputFile,
                        .Errors = OutputFile}));
  return Ran && Ran->Status == 0 ? Ran->Printed : "";
}

bool isGcc(const std::string &Driver, const ScratchFolder &Scratch) {
  return StringRef(captureOutput({Driver, "-v"}, Scratch))
      .contains("\ngcc version ");
}

Expected<std::string> findLibgcov(const GccSteps &Gcc,
                                  const ScratchFolder &Scratch) {
  const std::string Printed =
      captureOutput({Gcc.Driver, "-print-file-name=libgcov.a"}, Scratch);
  const StringRef Path = StringRef(Printed).rtrim('\n');
  if (!sys::fs::is_regular_file(Path))
    return failure("{0} has no libgcov.a; install it", Gcc.Driver);
  return Path.str();
}

Expected<std::string> findClangsRuntime(const std::string &Driver,
                                        const ScratchFolder &Scratch) {
  const std::string Printed = captureOutput(
      {Driver, "-###", "--coverage", "-x", "c++", "/dev/null"}, Scratch);
  if (!StringRef(Printed).contains("clang version"))
    return failure(
        "{0} is neither GCC nor Clang; name one of those with -ccbin", Driver);
  for (const std::string &Word :
       splitWords(StringRef(Printed).rtrim().rsplit('\n').second))
    if (StringRef(Word).contains("libclang_rt.profile") &&
        sys::fs::is_regular_file(Word))
      return Word;
  return failure("{0} has no libclang_rt.profile; install its compiler-rt",
                 Driver);
}

bool optimizes(const Command &Compile) {
  for (const StringRef Word : reverse(Compile))
    if (Word.starts_with("-O"))
      return Word != "-O0";
  return false;
}

std::vector<std::string> systemFolders(const std::string &Driver,
                                       const Command &Compile, bool IsCpp,
                                       const ScratchFolder &Scratch) {
  Command Query = {Driver, "-E", "-v", "-x", IsCpp ? "c++" : "c", "/dev/null"};
  std::vector<std::string> Folders;
  for (const auto [Word, Next] : zip(Compile, drop_begin(Compile))) {
    StringRef Flag = Word;
    if (Flag == "-isysroot")
      append_range(Query, Command{Word, Next});
    else if (Flag.starts_with("-stdlib=") || Flag.starts_with("--sysroot="))
      Query.push_back(Word);
    else if (Flag == "-isystem" || Flag == "-idirafter")
      Folders.push_back(Next);
    // nvcc and many makefiles name the toolkit's headers with -I.
    else if (Flag.consume_front("-I"))
      if (const StringRef Folder = Flag.empty() ? StringRef(Next) : Flag;
          sys::fs::exists(joinPath(Folder, "cuda_runtime.h")))
        Folders.push_back(Folder.str());
  }
  const std::string Printed = captureOutput(Query, Scratch);
  const StringRef List = StringRef(Printed)
                             .split("<...> search starts here:\n")
                             .second.split("End of search list")
                             .first;
  for (StringRef Line : split(List, '\n'))
    if (Line.consume_front(" "))
      Folders.push_back(Line.str());
  return Folders;
}

} // namespace warpheat
