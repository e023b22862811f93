#ifndef WARPHEAT_LAUNCHER_CLANG_JOB_H
#define WARPHEAT_LAUNCHER_CLANG_JOB_H

#include "launcher/Invocation.h"
#include "passes/CompileJob.h"

#include "llvm/Support/VersionTuple.h"

namespace warpheat {

/// One of the commands that Clang's driver would run.
struct Job : Invocation {
  /// What the launcher adds; without them, this is the plain build's job.
  Command Added;
  /// What the plugin does in it; loadPlugin turns that into added words.
  std::optional<CompileJob> Plugin;

  bool operator==(const Job &Other) const {
    return Words == Other.Words && Added == Other.Added;
  }
  /// Returns the plugin's job, to add to. The compile then gets the plugin.
  CompileJob &plugin() { return Plugin ? *Plugin : Plugin.emplace(); }
  Command withAdded() const;
  /// Of a compile; absolute.
  std::string sourcePath() const;

  bool isCompile() const { return Words.size() > 1 && Words[1] == "-cc1"; }
  bool isCudaDeviceCompile() const;
  bool isHipDeviceCompile() const;
  bool isOpenMpDeviceCompile() const;
  /// True for any offloaded code, of those three kinds or not.
  bool isDeviceCompile() const;
  bool isOtherDeviceCompile() const {
    return isDeviceCompile() && !isCudaDeviceCompile() &&
           !isHipDeviceCompile() && !isOpenMpDeviceCompile();
  }
  /// Of a device compile: the name of its counts.
  llvm::StringRef target() const {
    return valueOf(isOpenMpDeviceCompile() ? "-triple" : "-target-cpu");
  }
  /// True if both compile one source file, for the host or for any target.
  bool hasSameSource(const Job &Other) const;
  /// Of a compile: the folders of the headers that are not the user's.
  std::vector<std::string> systemFolders() const;
  /// False for a job of -E, or of the first stages of -save-temps.
  bool runsPasses() const;
  /// True if what was added makes the generic kernels other than plain.
  bool changesKernels() const;
  bool isPtxas() const { return has("--gpu-name"); }
  /// The file with JobListing::Glue that it assembles, or empty.
  llvm::StringRef glueFile() const;
  bool isFatbinary() const { return has("--create"); }
};

/// True if this word of a command shows that it is for HIP.
bool namesHip(llvm::StringRef Word);
/// The same for CUDA or HIP.
bool namesGpuSource(llvm::StringRef Word);

/// What `clang -###` prints.
struct JobListing {
  /// Empty if the compiler is not Clang.
  llvm::VersionTuple ClangVersion;
  std::string Banner;
  /// The driver's warnings and errors.
  std::string Messages;
  std::vector<Job> Jobs;
  /// Assembly that the driver would write for a link of relocatable HIP.
  std::string Glue;

  /// Each file's device compiles come before its host compile.
  static JobListing parse(llvm::StringRef Text);
};

} // namespace warpheat

#endif
