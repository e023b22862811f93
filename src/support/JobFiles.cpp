#include "support/JobFiles.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

void JobPrinter::addLine(StringRef Key, StringRef Value) {
  Text += (Key + "=").str();
  for (const char Letter : Value) {
    if (Letter == '\\' || Letter == '\n')
      Text += '\\';
    Text += Letter == '\n' ? 'n' : Letter;
  }
  Text += '\n';
}

Expected<std::string> writeJobText(StringRef Folder, StringRef Text) {
  const std::string Path = joinPath(
      Folder, utohexstr(xxh3_64bits(Text), /*LowerCase=*/true) + ".job");
  // A cache that is already filled may be read-only.
  if (expectedToOptional(readFile(Path)) != Text)
    if (Error Failure = writeFile(Path, Text))
      return Failure;
  return Path;
}

Error readJobText(const std::string &Path,
                  function_ref<void(abi::JobReader &)> ReadMembers) {
  abi::JobReader Reader;
  if (!Reader.open(Path.c_str()))
    return failure("cannot read the job file {0}: {1}", Path,
                   errnoAsErrorCode().message());
  ReadMembers(Reader);
  Reader.close();
  if (!Reader.understoodAll())
    return failure("the job file {0} has an unknown key or value; all parts of "
                   "Warpheat must be from one version",
                   Path);
  return Error::success();
}

} // namespace warpheat
