#ifndef WARPHEAT_LAUNCHER_CLANG_VARIANTS_H
#define WARPHEAT_LAUNCHER_CLANG_VARIANTS_H

#include "launcher/LaunchOptions.h"
#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Has \p Device build \p Wanted, and its host compile register them. If they
/// need counts, returns a compile to run first, which needs the profile's
/// flags.
llvm::Expected<std::optional<Job>> addVariants(llvm::MutableArrayRef<Job> Jobs,
                                               Job &Device,
                                               const Candidates &Wanted,
                                               const LaunchOptions &Options,
                                               const ScratchFolder &Scratch);

} // namespace warpheat

#endif
