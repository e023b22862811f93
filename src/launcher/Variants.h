#ifndef WARPHEAT_LAUNCHER_VARIANTS_H
#define WARPHEAT_LAUNCHER_VARIANTS_H

#include "launcher/Job.h"
#include "profile/Wanted.h"
#include "support/Files.h"

namespace warpheat {

/// Set to 1, a build has every candidate and not only the chosen.
constexpr char BuildAllVariable[] = "WARPHEAT_DEBUG_BUILD_ALL";
/// Set to 1, a build has twins in place of the chosen variants, and never runs
/// them unless a rehearsal does.
constexpr char BuildTwinsVariable[] = "WARPHEAT_DEBUG_BUILD_TWINS";
/// Set to 1, the chosen variants run only when they are asked for.
constexpr char BuildTrialsVariable[] = "WARPHEAT_DEBUG_BUILD_TRIALS";

bool buildsAllCandidates();
/// Returns what those variables ask for.
VariantSet variantSetOfBuild();
Environment variablesFor(VariantSet Which);

/// Has \p Device build them, and its host compile register them. If they need
/// counts, returns a compile to run first, which needs the profile's flags.
llvm::Expected<std::optional<Job>> addVariants(llvm::MutableArrayRef<Job> Jobs,
                                               Job &Device,
                                               const Candidates &Wanted,
                                               const ScratchFolder &Scratch);

} // namespace warpheat

#endif
