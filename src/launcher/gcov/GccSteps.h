// The steps that `gcc -###` lists.

#ifndef WARPHEAT_LAUNCHER_GCOV_GCCSTEPS_H
#define WARPHEAT_LAUNCHER_GCOV_GCCSTEPS_H

#include "launcher/Invocation.h"
#include "support/Files.h"

#include "llvm/Support/VersionTuple.h"

namespace warpheat {

struct GccStep : Invocation {
  /// What the driver would set for it.
  Environment Variables;

  /// True for cc1 and cc1plus, also if they only preprocess.
  bool isCompiler() const;
  llvm::StringRef output() const { return valueOf("-o"); }
  /// Returns the file that a compiler reads, or nothing if that is a stream.
  llvm::StringRef source() const;
  /// Returns the path that a compiler's other outputs have, but for the suffix.
  std::string outputStem() const;
};

struct GccSteps {
  /// The result has no steps if the compiler is not GCC, or if it refuses the
  /// command. The steps' temporary files are in \p Scratch.
  static llvm::Expected<GccSteps> list(Command Words,
                                       const ScratchFolder &Scratch);

  /// Returns the step that makes an object of what \p Compiler writes, or null.
  const GccStep *assemblerOf(const GccStep &Compiler) const;

  std::string Driver;
  llvm::VersionTuple Version;
  /// Such as "x86_64-linux-gnu".
  std::string Target;
  std::vector<GccStep> Steps;
};

} // namespace warpheat

#endif
