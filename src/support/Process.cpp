#include "support/Process.h"

#include "support/Files.h"
#include "support/Messages.h"
#include "support/Signals.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace warpheat {

static std::vector<std::string> environmentWith(const Environment &Changes) {
  std::vector<std::string> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!Changes.contains(StringRef(*Entry).split('=').first.str()))
      Entries.emplace_back(*Entry);
  for (const auto &[Name, Value] : Changes)
    Entries.push_back((Name + Twine('=') + Value).str());
  return Entries;
}

Expected<int> run(const Command &Words, const RunOptions &Options) {
  const unsigned EarlierSignals = Options.Restores ? numSignals() : 0;
  auto IsInterrupted = [&] { return numSignals() != EarlierSignals; };
  if (IsInterrupted())
    return checkInterrupt();
  const ErrorOr<std::string> Program = sys::findProgramByName(Words.front());
  if (!Program)
    return failure("cannot run {0}: {1}", Words.front(),
                   Program.getError().message());

  // LLVM opens the output files without truncating them.
  for (const std::optional<std::string> &File :
       {Options.Output, Options.Errors})
    if (File)
      std::ignore = sys::fs::remove(*File);

  const std::vector<std::string> Entries = environmentWith(Options.Variables);
  std::string Cause;
  const sys::ProcessInfo Child = sys::ExecuteNoWait(
      *Program, to_vector_of<StringRef>(Words),
      to_vector_of<StringRef>(Entries),
      {Options.Input, Options.Output, Options.Errors}, 0, &Cause);
  if (Child.Pid == sys::ProcessInfo::InvalidPid)
    return failure("cannot run {0}: {1}", Words.front(), Cause);
  // LLVM's wait would mistake a shell's status 127 for a failure to start it.
  int Status = 0;
  pid_t Ended = -1;
  while (!IsInterrupted()) {
    Ended = waitpid(Child.Pid, &Status, 0);
    if (Ended >= 0 || errno != EINTR)
      break;
  }
  if (IsInterrupted()) {
    // Descendants that kept running would write files while the caller cleans
    // up.
    stopDescendants(Child.Pid);
    waitpid(Child.Pid, nullptr, WNOHANG);
    return checkInterrupt();
  }
  if (Ended < 0 || WIFSIGNALED(Status))
    return failure("{0} failed: {1}", Words.front(),
                   Ended < 0 ? sys::StrError() : strsignal(WTERMSIG(Status)));
  return WEXITSTATUS(Status);
}

Expected<Logged> runLogged(const Command &Words, const RunOptions &Options) {
  Logged Result;
  if (Error Failure = run(Words, Options).moveInto(Result.Status))
    return Failure;
  if (Error Failure =
          readFile(Options.Errors.value_or("")).moveInto(Result.Printed))
    return Failure;
  return Result;
}

void prependToPath(Environment &Variables, const std::string &Name,
                   StringRef Folder) {
  const char *Inherited = std::getenv(Name.c_str());
  std::string &Path =
      Variables.try_emplace(Name, Inherited ? Inherited : "").first->second;
  Path = Path.empty() ? Folder.str() : (Folder + ":" + Path).str();
}

void addPreload(Environment &Variables, StringRef Libraries) {
  const char *Inherited = std::getenv(PreloadVariable);
  Variables.try_emplace(PreloadVariable, Inherited ? Inherited : "")
      .first->second += (" " + Libraries).str();
  // Otherwise a program with ASan refuses to start behind another library.
  const char *AsanOptions = std::getenv("ASAN_OPTIONS");
  Variables.try_emplace("ASAN_OPTIONS",
                        std::string(AsanOptions ? AsanOptions : "") +
                            " verify_asan_link_order=0");
}

Error execute(const Command &Words) {
  if (Error Failure = checkInterrupt())
    return Failure;
  std::vector<char *> Arguments;
  for (const std::string &Word : Words)
    Arguments.push_back(const_cast<char *>(Word.c_str()));
  Arguments.push_back(nullptr);
  execvp(Arguments.front(), Arguments.data());
  return failure("cannot run {0}: {1}", Words.front(),
                 errnoAsErrorCode().message());
}

Command splitWords(StringRef Text) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

std::string quoted(const Command &Words) {
  std::string Text;
  raw_string_ostream Out(Text);
  for (ListSeparator Space(" "); const StringRef Word : Words) {
    Out << Space;
    if (!Word.empty() && all_of(Word, [](char Letter) {
          return isAlnum(Letter) || StringRef("%+,-./:=@_").contains(Letter);
        }))
      Out << Word;
    else
      Out << '\'' << join(split(Word, '\''), "'\\''") << '\'';
  }
  return Text;
}

} // namespace warpheat
