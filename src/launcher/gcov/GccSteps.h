// The steps that `gcc -###` lists.

#ifndef WARPHEAT_LAUNCHER_GCOV_GCCSTEPS_H
#define WARPHEAT_LAUNCHER_GCOV_GCCSTEPS_H

#include "launcher/Invocation.h"
#include "support/Files.h"

#include "llvm/Support/VersionTuple.h"

namespace warpheat {

struct GccStep : Invocation {
  /// The environment variables that the driver would set for the step.
  Environment Variables;

  /// Returns true for cc1 and cc1plus, even if they only preprocess.
  bool isCompiler() const;
  llvm::StringRef output() const { return valueOf("-o"); }
  /// Returns the file that a compiler reads, or "" if it reads a stream.
  llvm::StringRef source() const;
  /// Returns the path of a compiler's auxiliary outputs, without their
  /// suffixes.
  std::string outputStem() const;
};

struct GccSteps {
  /// Lists the steps of a command. There are none if the compiler is not GCC,
  /// or if it rejects the command. The steps' temporary files are in
  /// \p Scratch.
  static llvm::Expected<GccSteps> list(Command Words,
                                       const ScratchFolder &Scratch);

  /// Returns the step that makes an object of what \p Compiler writes, or null.
  const GccStep *assemblerOf(const GccStep &Compiler) const;

  std::string Driver;
  llvm::VersionTuple Version;
  /// The target triple, such as "x86_64-linux-gnu".
  std::string Target;
  std::vector<GccStep> Steps;
};

} // namespace warpheat

#endif
