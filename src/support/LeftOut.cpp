#include "support/LeftOut.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral NoteSuffix = ".left-out";

Error noteLeftOut(StringRef Folder, const LeftOutFile &File) {
  const std::string Note = File.Path + '\0' + File.Side + '\0' + File.Reason;
  return writeFile(joinPath(Folder, utohexstr(xxh3_64bits(Note)) + NoteSuffix),
                   Note);
}

Expected<std::vector<LeftOutFile>> readLeftOut(StringRef Folder) {
  Expected<std::vector<std::string>> Notes = findFiles(Folder, NoteSuffix);
  if (!Notes)
    return Notes.takeError();
  std::vector<LeftOutFile> Files;
  for (const std::string &Note : *Notes) {
    Expected<std::string> Text = readFile(Note);
    if (!Text)
      return Text.takeError();
    const auto [Path, Rest] = StringRef(*Text).split('\0');
    const auto [Side, Reason] = Rest.split('\0');
    Files.push_back({Path.str(), Side.str(), Reason.str()});
  }
  return Files;
}

} // namespace warpheat
