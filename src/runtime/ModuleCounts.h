#ifndef WARPHEAT_RUNTIME_MODULECOUNTS_H
#define WARPHEAT_RUNTIME_MODULECOUNTS_H

#include "abi/Manifest.h"
#include "abi/RawImage.h"
#include "runtime/Support.h"

namespace warpheat::runtime {

/// The counts of one device module, copied from the current device.
class ModuleCounts {
public:
  /// Reads the table and usually zeroes it, so that nothing is counted twice.
  /// Returns null on success, and else the reason for the failure.
  const char *take(const void *Symbol, void *Stream, bool ByAddress = false,
                   bool Zeroes = true);

  /// Returns true for a module that was not instrumented for this device.
  bool empty() const { return Header.NumCounters == 0; }
  const char *target() const { return Header.Target; }

  /// Returns the module's raw image, with all counts zero.
  const abi::RawImageStart &blankImage() const;
  /// Adds the counts to an image of the same layout.
  void addTo(char *Image) const;

private:
  const char *sumShards(uint64_t *Slots, void *Stream) const;

  abi::Manifest Header = {};
  Buffer TermsAndImage;
  Buffer Counters;
  Buffer Bitmap;
};

} // namespace warpheat::runtime

#endif
