// How a program that has all candidates hands a launch to the timer, which
// `optimize` has CUDA load into it, to be tried with each of them.

#ifndef WARPHEAT_ABI_REHEARSAL_H
#define WARPHEAT_ABI_REHEARSAL_H

#include "abi/Launches.h"

namespace warpheat::abi {

/// Names the timer's library.
constexpr char InjectionVariable[] = "CUDA_INJECTION64_PATH";
/// Asks for rehearsals until this time, in seconds since 1970.
constexpr char RehearseVariable[] = "WARPHEAT_DEBUG_REHEARSE";
/// The timer's `void (const Rehearsal &)`.
constexpr char RehearseFunction[] = "warpheatRehearse";

/// A launch that the program is about to make.
struct Rehearsal {
  const Kernel *Of;
  /// True if the variant may take this launch.
  bool (*Takes)(const Rehearsal &Self, Variant &Tried);
  /// Makes the launch with that variant, or for null with the generic kernel.
  bool (*Start)(const Rehearsal &Self, const Variant *Tried);
};

} // namespace warpheat::abi

#endif
