#ifndef WARPHEAT_BUILD_REUSEDOBJECTS_H
#define WARPHEAT_BUILD_REUSEDOBJECTS_H

#include "build/Builds.h"

namespace warpheat {

/// Spares a build of a tree the compiles that it would not change, by answering
/// them from the store of an earlier build.
class ReusedObjects {
public:
  /// Prepares the empty \p Store for a build with that recipe. The first build
  /// must be the one that others change.
  llvm::Error prepare(const Recipe &How, const std::string &Store);

private:
  std::string FirstStore;
  /// By a compile's key, and by what a recipe has changed in it.
  std::map<std::pair<std::string, std::string>, std::string> Stores;
};

} // namespace warpheat

#endif
