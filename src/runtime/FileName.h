#ifndef WARPHEAT_RUNTIME_FILENAME_H
#define WARPHEAT_RUNTIME_FILENAME_H

#include <limits.h>
#include <stdint.h>

namespace warpheat::runtime {

struct FileName {
  char Path[PATH_MAX];
  /// The pattern had %m: counts add to those of earlier runs.
  bool Pooled;
};

/// Expands a pattern of LLVM_PROFILE_FILE, and puts "<Target>." before its
/// last component, unless \p Target is empty. \p Signature stands for %m. False
/// if the result is too long.
bool expandPattern(const char *Pattern, const char *Target, uint64_t Signature,
                   FileName &Name);

/// The host's raw file, with \p Suffix in place of ".profraw".
bool nameBeside(const char *Pattern, uint64_t Signature, const char *Suffix,
                FileName &Name);

} // namespace warpheat::runtime

#endif
