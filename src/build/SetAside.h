// The builds of a compiler command take the place of the user's own program.
// Meanwhile that waits in a hidden folder beside it. It is moved and not
// copied, so it comes back as the same file, with its hard links, permissions
// and times, or as the same symbolic link. If Warpheat is killed, the next
// command for that program finds the folder and puts the program back.

#ifndef WARPHEAT_BUILD_SETASIDE_H
#define WARPHEAT_BUILD_SETASIDE_H

#include "llvm/Support/Error.h"

#include <string>

namespace warpheat {

class SetAside {
public:
  /// \p Depth counts the enclosing commands that have set this program aside.
  SetAside(std::string Program, unsigned Depth);

  /// Moves the program away, if there is one. The caller must have claimed it.
  llvm::Error begin();
  /// Calls \p Place, which puts a build where the program was.
  llvm::Error replace(llvm::function_ref<llvm::Error()> Place);
  /// Removes that build, and moves the program back.
  llvm::Error putBack();
  /// Removes the program for good, as a plain compile would have.
  void discard();

private:
  llvm::Error recover();
  bool holdsOwnBuild() const;

  const std::string Program;
  const unsigned Depth;
  const std::string Folder;
  /// In that folder: the user's program, and which file is in its place.
  const std::string Earlier;
  const std::string Stamp;
};

} // namespace warpheat

#endif
