// The steps that `nvcc --dryrun --verbose` lists. They are lines for a shell,
// which is how nvcc runs them too.

#ifndef WARPHEAT_LAUNCHER_NVCC_DRYRUN_H
#define WARPHEAT_LAUNCHER_NVCC_DRYRUN_H

#include "launcher/Invocation.h"

namespace warpheat {

struct NvccStep : Invocation {
  enum Kind : uint8_t {
    Preprocess,
    /// nvcc writes a depfile itself.
    Dependencies,
    /// cudafe++, which makes the host's source.
    Split,
    Cicc,
    Ptxas,
    Fatbinary,
    HostCompile,
    /// nvcc writes a long command's options to a file itself.
    OptionsFile,
    Nvlink,
    /// Compiles the host's side of a device link.
    LinkStub,
    Link,
    Remove,
    /// An archive, or the program for -run.
    Other
  };

  Kind Action = Other;
  std::string Line;

  llvm::StringRef output() const;
  /// Returns the input file of a step that runs the host compiler or cicc.
  llvm::StringRef input() const;

  NvccStep with(const Command &Added) const;
  NvccStep writingTo(llvm::StringRef Path) const;
  NvccStep without(llvm::StringRef Word) const;
  /// Returns the path and the contents of an OptionsFile.
  std::pair<llvm::StringRef, llvm::StringRef> optionsFile() const;
  Command shellCommand() const { return {"/bin/sh", "-c", Line}; }
};

/// One source file's device code, for one virtual architecture.
struct NvccDeviceCompile {
  NvccStep Preprocess;
  NvccStep Cicc;
  /// The ptxas steps, one for each real architecture. There may be none.
  std::vector<NvccStep> Assemblers;

  /// Returns the target's name, such as "sm_90" for compute_90.
  std::string target() const;
  llvm::StringRef ptxPath() const { return Cicc.output(); }
  bool isRelocatable() const { return Cicc.has("--device-c"); }
  /// Returns true for device LTO, where the link compiles the code again, and
  /// not from its PTX.
  bool isLto() const { return Cicc.has("-olto") || Cicc.has("-lto"); }
  /// Returns the suffix for the symbols that are added to relocatable code, or
  /// "" for other code. Call it only after cicc has run.
  llvm::Expected<std::string> fileSuffix() const;
};

/// A CUDA source file.
struct NvccUnit {
  /// The file's absolute path.
  std::string Source;
  std::vector<NvccDeviceCompile> Devices;
  /// The host source that cudafe++ writes, and the stub file that cicc writes
  /// for it to include. Both are empty if there is no host code, as with -ptx.
  std::string HostSource;
  std::string Stub;

  /// Returns the compile for the newest architecture.
  const NvccDeviceCompile &newestDevice() const;
};

struct DryRun {
  /// Parses nvcc's output. Returns an error if a step that matters is not
  /// understood.
  static llvm::Expected<DryRun> parse(llvm::StringRef Printed);

  /// Returns the CUDA file that \p HostCompile compiles, or null if its source
  /// is not CUDA.
  const NvccUnit *unitOf(const NvccStep &HostCompile) const;
  /// Returns the toolkit's folder.
  std::string toolkit() const;

  Environment Variables;
  std::vector<NvccStep> Steps;
  std::vector<NvccUnit> Units;
  /// nvcc's warnings.
  std::string Messages;
};

} // namespace warpheat

#endif
