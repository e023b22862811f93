#ifndef WARPHEAT_LAUNCHER_CLANG_VARIANTS_H
#define WARPHEAT_LAUNCHER_CLANG_VARIANTS_H

#include "launcher/LaunchOptions.h"
#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Makes \p Device build the \p Requested variants, and its host compile
/// register them. If they need counts, this returns a compile to run first, to
/// which the caller must add the profile's flags.
llvm::Expected<std::optional<Job>> addVariants(llvm::MutableArrayRef<Job> Jobs,
                                               Job &Device,
                                               const Candidates &Requested,
                                               const LaunchOptions &Options,
                                               const ScratchFolder &Scratch);

} // namespace warpheat

#endif
