#ifndef WARPHEAT_PROFILE_WANTED_H
#define WARPHEAT_PROFILE_WANTED_H

#include "profile/Profile.h"

namespace warpheat {

enum class VariantSet : uint8_t {
  /// Those that the profile keeps.
  Chosen,
  /// Every candidate besides. Those run only when they are asked for.
  All,
  /// Those that the profile keeps, to run only when they are asked for.
  Trials,
  /// The twins of the chosen ones, which only a rehearsal runs.
  Twins
};

/// What a build with this profile makes for \p Target, which the profile has.
Candidates wantedVariants(const Profile &Contents, llvm::StringRef Target,
                          VariantSet Which);

} // namespace warpheat

#endif
