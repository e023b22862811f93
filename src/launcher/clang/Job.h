#ifndef WARPHEAT_LAUNCHER_CLANG_JOB_H
#define WARPHEAT_LAUNCHER_CLANG_JOB_H

#include "launcher/Invocation.h"
#include "passes/CompileJob.h"

#include "llvm/Support/VersionTuple.h"

namespace warpheat {

/// One of the commands that Clang's driver would run.
struct Job : Invocation {
  /// The words that the launcher adds. Without them, this is the plain build's
  /// job.
  Command Added;
  /// What the plugin does in this compile. loadPlugin turns it into added
  /// words.
  std::optional<CompileJob> Plugin;

  bool operator==(const Job &Other) const {
    return Words == Other.Words && Added == Other.Added;
  }
  /// Returns the plugin's job, and creates it if needed. The compile then loads
  /// the plugin.
  CompileJob &plugin() { return Plugin ? *Plugin : Plugin.emplace(); }
  Command withAdded() const;
  /// Returns the absolute path of a compile's source file.
  std::string sourcePath() const;

  bool isCompile() const { return Words.size() > 1 && Words[1] == "-cc1"; }
  bool isCudaDeviceCompile() const;
  bool isHipDeviceCompile() const;
  bool isOpenMpDeviceCompile() const;
  /// Returns true for any device compile, not only for CUDA, HIP and OpenMP.
  bool isDeviceCompile() const;
  bool isOtherDeviceCompile() const {
    return isDeviceCompile() && !isCudaDeviceCompile() &&
           !isHipDeviceCompile() && !isOpenMpDeviceCompile();
  }
  /// Returns the target under which a profile stores this device compile's
  /// counts.
  llvm::StringRef target() const {
    return valueOf(isOpenMpDeviceCompile() ? "-triple" : "-target-cpu");
  }
  /// Returns true if both jobs compile the same source file, for the host or
  /// for any target.
  bool hasSameSource(const Job &Other) const;
  /// Returns a compile's folders of system headers.
  std::vector<std::string> systemFolders() const;
  /// Returns true for a compile that runs LLVM's passes. -E and the first
  /// stages of -save-temps do not.
  bool runsPasses() const;
  /// Returns true if the added words make the generic kernels differ from the
  /// plain build's.
  bool changesKernels() const;
  bool isPtxas() const { return has("--gpu-name"); }
  /// Returns the file for JobListing::Glue if this job assembles it, or "".
  llvm::StringRef glueFile() const;
  bool isFatbinary() const { return has("--create"); }
};

/// Returns true if \p Word shows that its command is for HIP.
bool namesHip(llvm::StringRef Word);
/// Returns true if \p Word shows that its command is for CUDA or HIP.
bool namesGpuSource(llvm::StringRef Word);

/// What `clang -###` prints.
struct JobListing {
  /// The version is empty if the compiler is not Clang.
  llvm::VersionTuple ClangVersion;
  std::string Banner;
  /// The driver's warnings and errors.
  std::string Messages;
  std::vector<Job> Jobs;
  /// Assembly that the driver would write for a link of relocatable HIP.
  std::string Glue;

  /// Parses the driver's output. In the result, each file's device compiles
  /// come before its host compile.
  static JobListing parse(llvm::StringRef Text);
};

} // namespace warpheat

#endif
