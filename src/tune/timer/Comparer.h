#ifndef WARPHEAT_TUNE_TIMER_COMPARER_H
#define WARPHEAT_TUNE_TIMER_COMPARER_H

#include "tune/timer/Rehearser.h"

#include <set>

namespace warpheat {

/// Checks variants against their generic kernels on a program's own launches,
/// for `bench/run`. It compares all of the GPU's memory, bit for bit.
class Comparer {
public:
  explicit Comparer(Stage &Gpu) : Gpu(Gpu) {}

  /// Only the first launch of each kind is compared.
  void noteLaunch(const abi::Rehearsal &Launch);
  /// Returns a line of "outcome kernel variant" for each comparison. The
  /// outcome is "same", "differs", or "varies" if the generic kernel differs
  /// from itself.
  const std::string &report() const { return Lines; }

private:
  Stage &Gpu;
  std::set<std::vector<const abi::Variant *>> Compared;
  std::string Lines;
};

} // namespace warpheat

#endif
