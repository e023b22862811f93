// Has GCC's own gcov read its notes and counts, whose format changes with each
// version.

#include "abi/GcovFolder.h"
#include "profile/Json.h"
#include "report/coverage/GcovObject.h"
#include "support/Messages.h"
#include "support/Process.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// gcov prints a path's bytes as they are, and JSON holds only UTF-8. So they
/// pass through the parser as Latin-1.
static std::string fromLatin1(StringRef Bytes) {
  std::string Text;
  for (const unsigned char Byte : Bytes)
    if (isASCII(static_cast<char>(Byte)))
      Text += static_cast<char>(Byte);
    else
      Text += formatv("\\u{0:x-4}", unsigned{Byte});
  return Text;
}

static std::string toLatin1(StringRef Text) {
  std::string Bytes;
  for (size_t I = 0; I < Text.size(); ++I)
    if (isASCII(Text[I]) || I + 1 == Text.size()) {
      Bytes += Text[I];
    } else {
      const unsigned High = static_cast<unsigned char>(Text[I]) & 3U;
      Bytes += static_cast<char>(
          (High << 6U) | (static_cast<unsigned char>(Text[++I]) & 0x3fU));
    }
  return Bytes;
}

Expected<NotedObject> readWithGcov(const GcovCompile &Compile,
                                   StringRef CountsFile,
                                   const ScratchFolder &Scratch) {
  const std::string Notes = joinPath(Compile.Folder, abi::GcovNotesName);
  // gcov looks for the counts under the name of the notes.
  SmallString<128> Input(CountsFile.empty() ? StringRef(Notes) : CountsFile);
  sys::path::replace_extension(Input, "gcno");
  std::ignore = sys::fs::create_link(Notes, Input);
  const std::string Output = Scratch.file("gcov.json");
  Expected<Logged> Ran =
      runLogged({Compile.Reader, "--json-format", "--stdout",
                 "--branch-probabilities", Input.str().str()},
                {.Variables = {{"LC_ALL", "C"}},
                 .Output = Output,
                 .Errors = Scratch.file("gcov.log"),
                 // A run that was interrupted has a report too.
                 .Restores = true});
  if (!Ran)
    return Ran.takeError();
  const StringRef Complaint = StringRef(Ran->Printed).split('\n').first;
  if (Ran->Status != 0 || Complaint.contains("mismatch"))
    return failure("gcov cannot read its counts ({0})",
                   Complaint.rsplit(':').second.trim());
  Expected<std::string> Text = readFile(Output);
  if (!Text)
    return Text.takeError();
  if (Text->empty())
    return NotedObject();
  Expected<NotedObject> Object = parseJsonAs<NotedObject>(fromLatin1(*Text));
  if (!Object)
    return failure("gcov's output is not understood ({0})",
                   toString(Object.takeError()));
  for (NotedFile &File : Object->Files) {
    File.Name = toLatin1(File.Name);
    for (NotedFunction &Function : File.Functions)
      Function.Symbol = toLatin1(Function.Symbol);
    for (NotedLine &Line : File.Lines)
      Line.Function = toLatin1(Line.Function);
  }
  return Object;
}

} // namespace warpheat
