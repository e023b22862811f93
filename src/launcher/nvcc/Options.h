// The few options that the launcher reads from an nvcc command. It learns
// everything else from a dry run.

#ifndef WARPHEAT_LAUNCHER_NVCC_OPTIONS_H
#define WARPHEAT_LAUNCHER_NVCC_OPTIONS_H

#include "support/Process.h"

namespace warpheat {

/// The options of an nvcc command, including those in its options files,
/// NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
class NvccOptions {
public:
  static llvm::Expected<NvccOptions> read(const Command &Words);

  /// Returns true if the option is given by either of its names, such as "-o"
  /// and "--output-file".
  bool has(llvm::StringRef Short, llvm::StringRef Long) const;
  /// Returns the option's last value, or "".
  std::string valueOf(llvm::StringRef Short, llvm::StringRef Long) const;

private:
  llvm::Error add(llvm::ArrayRef<std::string> Words, unsigned Depth);
  llvm::Error addText(llvm::StringRef Text, unsigned Depth);

  /// The arguments for nvcc itself, without those that it passes to other
  /// tools.
  Command Arguments;
};

/// Returns the program that the command links, or an error for \p Workflow if
/// it links none.
llvm::Expected<std::string> programOfNvcc(const Command &Words,
                                          llvm::StringRef Workflow);

} // namespace warpheat

#endif
