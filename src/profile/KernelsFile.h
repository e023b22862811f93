#ifndef WARPHEAT_PROFILE_KERNELSFILE_H
#define WARPHEAT_PROFILE_KERNELSFILE_H

#include "profile/Profile.h"

namespace warpheat {

struct TargetEntry {
  /// The checksum of the target's .profdata, whose format does not reveal
  /// damage.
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

/// Parses the text of a kernels.json. \p Path is only for messages.
llvm::Expected<KernelsFile> parseKernelsFile(llvm::StringRef Path,
                                             llvm::StringRef Text);
std::string printKernelsFile(const KernelsFile &Targets);

} // namespace warpheat

#endif
