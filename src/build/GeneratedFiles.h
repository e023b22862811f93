// A project may build a program that writes a source, which the user then
// edits:
//
//   table.h: generate
//           ./generate > table.h
//
// --build leaves most such programs alone. But one that has GPU code, or whose
// host code is covered, must be rebuilt, and then the rule would run and erase
// the edits. So such a rule is skipped. build/intercept/Generators.cpp
// decides that as a rule starts. This class gives it each rule's target and
// inputs: make expands them into a variable, and ninja is asked beforehand.
// For a rule that has to run, see build/intercept/Writes.h.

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

  /// Adds what every build and run needs.
  void addTo(BuildJob &Job, Environment &Variables) const;
  /// Calls \p Build, and lets every rule run. That shows where ninja builds.
  llvm::Error observe(llvm::function_ref<llvm::Error()> Build);
  /// Calls \p Build, which skips the needless rules and marks their targets as
  /// new. The tree must be up to date but for what Warpheat has done to it.
  llvm::Error protect(llvm::function_ref<llvm::Error()> Build);
  /// Returns true if that has skipped a rule.
  bool hasProtected() const { return HasProtected; }
  /// Puts back the compiled files that were rebuilt for Warpheat; see
  /// build/intercept/Originals.h.
  llvm::Error restoreOriginals();
  /// Returns the files that compilers and linkers wrote under orders.
  std::set<std::string> written() const;
  /// Names the files that have been kept since the last call. Returns true if
  /// the rule of one was skipped.
  bool reportKept();
  /// Returns the files with GPU code that were linked as the user had built
  /// them.
  std::vector<LeftOutFile> leftOut() const;
  /// Names those that are new since the last call.
  void reportLeftOut();

private:
  llvm::Error recordRules(llvm::StringRef Ninja) const;

  const std::string Folder;
  std::set<std::string> Reported;
  bool HasProtected = false;
};

} // namespace warpheat

#endif
