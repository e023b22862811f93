#ifndef WARPHEAT_RUNTIME_RAWFILE_H
#define WARPHEAT_RUNTIME_RAWFILE_H

#include "runtime/LockedFile.h"
#include "runtime/ModuleCounts.h"
#include "runtime/Support.h"

namespace warpheat::runtime {

/// A raw file, locked while counts are added to it and then replaced whole, so
/// that a failure leaves it as it was. It keeps what this process wrote before
/// and, if its name has %m, what any process wrote. Calls return null on
/// success, and else the reason for the failure.
class RawFile {
public:
  explicit RawFile(const FileName &Name) : Name(Name), File(Name) {}

  const char *open();
  const char *add(const ModuleCounts &Counts);
  const char *save() { return File.replace(Images); }

private:
  bool holdsWholeImages() const;

  const FileName &Name;
  LockedFile File;
  Buffer Images;
};

} // namespace warpheat::runtime

#endif
