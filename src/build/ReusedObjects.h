#ifndef WARPHEAT_BUILD_REUSEDOBJECTS_H
#define WARPHEAT_BUILD_REUSEDOBJECTS_H

#include "build/Builds.h"

namespace warpheat {

/// Avoids recompiling the files that a build's flags would not change, by
/// reusing their outputs from the store of an earlier build.
class ReusedObjects {
public:
  /// Prepares the empty \p Store for a build with \p Config. The first call
  /// must be for the baseline, to which BuildConfig::Changes are relative.
  llvm::Error prepare(const BuildConfig &Config, const std::string &Store);

private:
  std::string FirstStore;
  /// Maps a compile's key, and the changes that affect it, to the store that
  /// has its outputs.
  std::map<std::pair<std::string, std::string>, std::string> Stores;
};

} // namespace warpheat

#endif
