#ifndef WARPHEAT_PROFILE_VARIANTSET_H
#define WARPHEAT_PROFILE_VARIANTSET_H

#include "profile/Profile.h"

namespace warpheat {

enum class VariantSet : uint8_t {
  /// The variants that the profile keeps.
  Chosen,
  /// The kept variants, and every other candidate. The others run only on
  /// request.
  All,
  /// The kept variants, which then run only on request.
  Trials,
  /// The twins of the kept variants, which only a rehearsal runs.
  Twins
};

/// Returns the candidates to build for \p Target, which must be in the profile.
Candidates variantsToBuild(const Profile &Contents, llvm::StringRef Target,
                           VariantSet Set);

} // namespace warpheat

#endif
