// The builds of a compiler command replace the user's own program, which is
// kept meanwhile in a hidden folder beside it. The program is moved and not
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
  /// Calls \p WriteBuild, which puts a build where the program was.
  llvm::Error replace(llvm::function_ref<llvm::Error()> WriteBuild);
  /// Removes that build, and moves the program back.
  llvm::Error putBack();
  /// Deletes the user's program, which a plain compile would have overwritten.
  void discard();

private:
  llvm::Error recover();
  bool holdsWarpheatBuild() const;

  const std::string Program;
  const unsigned Depth;
  const std::string Folder;
  /// The user's program, in Folder.
  const std::string Original;
  /// A file in Folder with the size and time of the build that replaced it.
  const std::string Stamp;
};

} // namespace warpheat

#endif
