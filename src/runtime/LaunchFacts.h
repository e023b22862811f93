#ifndef WARPHEAT_RUNTIME_LAUNCHFACTS_H
#define WARPHEAT_RUNTIME_LAUNCHFACTS_H

#include "runtime/Launch.h"

namespace warpheat::runtime {

/// What one field was in some launches. A pointer's value is 0 if null, else 1.
struct FieldFacts {
  int64_t Min;
  int64_t Max;
  /// The fields that pointed to the same allocation, and to the one that ends
  /// where this one starts.
  uint64_t Shares;
  uint64_t Follows;
  /// Those of the lowest four that were ever set.
  uint8_t LowBits;
  /// A pointer that was not the start of an allocation.
  bool Loose;
};

/// Launches that agree in every field but the varying ones.
struct LaunchClass {
  uint64_t Launches;
  uint64_t Threads;
  FieldFacts *Fields;
};

constexpr unsigned MaxClasses = 8;

struct KernelFacts {
  uint64_t Varying;
  unsigned NumClasses;
  /// The last is room for the launch that is being added.
  LaunchClass Classes[MaxClasses + 1];
};

void recordLaunch(abi::Kernel &Launched, const Launch &Given);

/// What was recorded since the last call, for the caller to free; or null.
KernelFacts *takeFacts(abi::Kernel &Launched);

} // namespace warpheat::runtime

#endif
