// A project may build a program that writes a source, which the user then
// edits:
//
//   table.h: generate
//           ./generate > table.h
//
// --build does not rebuild most such generators. But a generator that has GPU
// code, or whose host code is covered, must be rebuilt, and then the rule would
// run and erase the edits. So such a rule is skipped.
// build/intercept/Generators.cpp decides that when a rule starts. This class
// supplies each rule's target and inputs: make expands them into an environment
// variable, and ninja is queried beforehand. For a rule that has to run, see
// build/intercept/Writes.h.

#ifndef WARPHEAT_BUILD_GENERATEDFILES_H
#define WARPHEAT_BUILD_GENERATEDFILES_H

#include "build/BuildJob.h"
#include "support/Files.h"
#include "support/LeftOut.h"
#include "support/Process.h"

#include <set>

namespace warpheat {

class GeneratedFiles {
public:
  explicit GeneratedFiles(const ScratchFolder &Scratch)
      : Folder(Scratch.file("generated")) {}

  /// Adds the settings that the preloaded library needs in every build and run.
  void addTo(BuildJob &Job, Environment &Variables) const;
  /// Calls \p Build and lets every rule run. Then records the rules of each
  /// ninja that ran.
  llvm::Error observe(llvm::function_ref<llvm::Error()> Build);
  /// Calls \p Build, skips the needless generator rules, and touches their
  /// targets. The tree must be up to date, apart from Warpheat's own changes.
  llvm::Error protect(llvm::function_ref<llvm::Error()> Build);
  /// Returns true if protect has skipped a rule.
  bool hasProtected() const { return HasProtected; }
  /// Restores the compiled files that Warpheat had rebuilt; see
  /// build/intercept/Originals.h.
  llvm::Error restoreOriginals();
  /// Returns the files that intercepted compilers and linkers have written.
  std::set<std::string> written() const;
  /// Prints the generated files that were preserved since the last call.
  /// Returns true if the rule for one of them was skipped.
  bool reportKept();
  /// Returns the files with GPU code that were linked as the user had built
  /// them.
  std::vector<LeftOutFile> leftOut() const;
  /// Prints the files of leftOut that have not been printed yet.
  void reportLeftOut();

private:
  llvm::Error recordRules(llvm::StringRef Ninja) const;

  const std::string Folder;
  std::set<std::string> Reported;
  bool HasProtected = false;
};

} // namespace warpheat

#endif
