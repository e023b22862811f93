// The files whose code a coverage report lacks. A compile that cannot
// instrument a file leaves a note in a folder, and `cover` gathers the notes.

#ifndef WARPHEAT_SUPPORT_LEFTOUT_H
#define WARPHEAT_SUPPORT_LEFTOUT_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace warpheat {

constexpr char HostSide[] = "host";
constexpr char DeviceSide[] = "device";

struct LeftOutFile {
  /// The absolute path of the source file.
  std::string Path;
  /// Which of the file's code is left out: HostSide or DeviceSide.
  std::string Side;
  /// The cause and the fix, in words that can follow "since".
  std::string Reason;

  auto operator<=>(const LeftOutFile &) const = default;
};

llvm::Error noteLeftOut(llvm::StringRef Folder, const LeftOutFile &File);
llvm::Expected<std::vector<LeftOutFile>> readLeftOut(llvm::StringRef Folder);

} // namespace warpheat

#endif
