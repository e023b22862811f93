#ifndef WARPHEAT_PROFILE_KERNELSFILE_H
#define WARPHEAT_PROFILE_KERNELSFILE_H

#include "profile/Profile.h"

namespace warpheat {

struct TargetEntry {
  /// Of the target's .profdata, whose own format would not show damage.
  std::string Checksum;
  std::optional<Tuning> Tuned;
  LaunchFacts Launches;
  Sources BySource;

  void members(auto &Map) {
    Map("checksum", Checksum);
    Map("tuning", Tuned);
    Map.optional("launches", Launches);
    Map.optional("sources", BySource);
  }
};

/// The contents of kernels.json, by target.
using KernelsFile = std::map<std::string, TargetEntry>;

/// \p Path is only for messages.
llvm::Expected<KernelsFile> parseKernelsFile(llvm::StringRef Path,
                                             llvm::StringRef Text);
std::string printKernelsFile(const KernelsFile &Targets);

} // namespace warpheat

#endif
