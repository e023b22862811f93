// What the launcher reads of an nvcc command itself. It learns all else from a
// dry run.

#ifndef WARPHEAT_LAUNCHER_NVCC_OPTIONS_H
#define WARPHEAT_LAUNCHER_NVCC_OPTIONS_H

#include "support/Process.h"

namespace warpheat {

/// Of an nvcc command, its options files and NVCC_APPEND_FLAGS and the like.
class NvccOptions {
public:
  static llvm::Expected<NvccOptions> read(const Command &Words);

  /// Each option has two names, such as "-o" and "--output-file".
  bool has(llvm::StringRef Short, llvm::StringRef Long) const;
  /// The last one given, or empty.
  std::string valueOf(llvm::StringRef Short, llvm::StringRef Long) const;

private:
  llvm::Error add(llvm::ArrayRef<std::string> Words, unsigned Depth);
  llvm::Error addText(llvm::StringRef Text, unsigned Depth);

  /// Without those for other tools.
  Command Own;
};

/// The program that the command links.
llvm::Expected<std::string> programOfNvcc(const Command &Words,
                                          llvm::StringRef Workflow);

} // namespace warpheat

#endif
