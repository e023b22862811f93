// A project may build a program that writes a source, which the user then
// edits:
//
//   table.h: generate
//           ./generate > table.h
//
// --build leaves most such programs alone. But one that has GPU code, or whose
// host code is covered, must be rebuilt, and then the rule would run and erase
// the edits. So once the tree is up to date, such a rule is skipped, and its
// target is marked as new. launcher/intercept/Generators.cpp decides that as a
// rule starts. This class gives it each rule's target and inputs: make expands
// them into a variable, and ninja is asked beforehand.

#ifndef WARPHEAT_CLI_GENERATEDFILES_H
#define WARPHEAT_CLI_GENERATEDFILES_H

#include "support/Files.h"
#include "support/Process.h"

namespace warpheat {

class GeneratedFiles {
public:
  explicit GeneratedFiles(const ScratchFolder &Scratch)
      : Folder(Scratch.file("generated")) {}

  /// Calls \p Build with the variables that it needs, and lets every rule run.
  /// That shows where ninja builds.
  llvm::Error
  observe(llvm::function_ref<llvm::Error(const Environment &)> Build);
  /// Calls \p Build, and skips the needless rules. The tree must be up to date
  /// but for what Warpheat has done to it.
  llvm::Error
  protect(llvm::function_ref<llvm::Error(const Environment &)> Build);
  /// Returns the files whose rules have been skipped, sorted.
  std::vector<std::string> skipped() const;

private:
  llvm::Error recordRules(llvm::StringRef Ninja) const;

  const std::string Folder;
};

} // namespace warpheat

#endif
