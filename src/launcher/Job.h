#ifndef WARPHEAT_LAUNCHER_JOB_H
#define WARPHEAT_LAUNCHER_JOB_H

#include "support/Process.h"

namespace warpheat {

/// One of the commands that Clang's driver would run.
struct Job {
  Command Words;
  /// What the launcher adds; without them, this is the plain build's job.
  Command Added;

  bool has(llvm::StringRef Flag) const;
  /// The word after \p Flag, or empty.
  llvm::StringRef valueOf(llvm::StringRef Flag) const;
  Command withAdded() const;
  /// Of a compile; absolute.
  std::string sourcePath() const;

  bool isCompile() const { return Words.size() > 1 && Words[1] == "-cc1"; }
  bool isCudaDeviceCompile() const;
  /// True for any offloaded code, CUDA or not.
  bool isDeviceCompile() const;
  /// False for a job of -E, or of the first stages of -save-temps.
  bool runsPasses() const;
  /// True if what was added makes the generic kernels other than plain.
  bool changesKernels() const;
  bool isPtxas() const { return has("--gpu-name"); }
  bool isFatbinary() const { return has("--create"); }
};

/// What `clang -###` prints.
struct JobListing {
  /// Zero if the compiler is not Clang.
  unsigned ClangVersion = 0;
  std::string Banner;
  /// The driver's warnings and errors.
  std::string Messages;
  std::vector<Job> Jobs;

  static JobListing parse(llvm::StringRef Text);
};

} // namespace warpheat

#endif
