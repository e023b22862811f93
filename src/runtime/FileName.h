#ifndef WARPHEAT_RUNTIME_FILENAME_H
#define WARPHEAT_RUNTIME_FILENAME_H

#include "runtime/System.h"

namespace warpheat::runtime {

constexpr int MaxPath = 4096;

struct FileName {
  char Path[MaxPath];
  /// True if the pattern had %m, so that counts are added to those of earlier
  /// runs.
  bool Pooled;
};

/// The name of an auxiliary file: another file's name plus a short suffix.
struct SuffixedName {
  char Path[MaxPath + 8];

  SuffixedName(const FileName &Base, const char *Suffix) {
    (void)snprintf(Path, sizeof(Path), "%s%s", Base.Path, Suffix);
  }
};

void makeParentFolders(FileName Name);

/// Expands a pattern of LLVM_PROFILE_FILE, and puts "<Target>." before its last
/// component, unless \p Target is empty. \p Signature replaces %m. Returns
/// false if the result is too long.
bool expandPattern(const char *Pattern, const char *Target, uint64_t Signature,
                   FileName &Name);

/// Sets \p Name to that of the host's raw file, with \p Suffix in place of
/// ".profraw". Returns false if the result is too long.
bool nameBeside(const char *Pattern, uint64_t Signature, const char *Suffix,
                FileName &Name);

} // namespace warpheat::runtime

#endif
