#ifndef WARPHEAT_RUNTIME_LAUNCHFACTS_H
#define WARPHEAT_RUNTIME_LAUNCHFACTS_H

#include "runtime/Launch.h"

namespace warpheat::runtime {

/// The values of one field in some launches. A pointer's value is 0 if it is
/// null, and else 1.
struct FieldFacts {
  int64_t Min;
  int64_t Max;
  /// Two sets of fields: those that pointed to the same allocation, and those
  /// that pointed to the allocation that ends where this one starts.
  uint64_t Shares;
  uint64_t Follows;
  /// The lowest four bits of all values, ORed together.
  uint8_t LowBits;
  /// True if the field is a pointer that was not always the start of an
  /// allocation.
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
  /// The last element is room for the launch that is being added.
  LaunchClass Classes[MaxClasses + 1];
};

void recordLaunch(abi::Kernel &Launched, const Launch &Request);

/// Returns the facts recorded since the last call, or null. The caller frees
/// them.
KernelFacts *takeFacts(abi::Kernel &Launched);

} // namespace warpheat::runtime

#endif
