#ifndef WARPHEAT_RUNTIME_FILENAME_H
#define WARPHEAT_RUNTIME_FILENAME_H

#include "runtime/System.h"

namespace warpheat::runtime {

constexpr int MaxPath = 4096;

struct FileName {
  char Path[MaxPath];
  /// The pattern had %m: counts add to those of earlier runs.
  bool Pooled;
};

/// A file that serves another, and has a short ending after its name.
struct NameWith {
  char Path[MaxPath + 8];

  NameWith(const FileName &Served, const char *Ending) {
    (void)snprintf(Path, sizeof(Path), "%s%s", Served.Path, Ending);
  }
};

void makeParentFolders(FileName Name);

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
