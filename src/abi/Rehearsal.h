// How a program hands a launch to the timer, which `optimize` has loaded into
// it, to be tried with each variant.

#ifndef WARPHEAT_ABI_REHEARSAL_H
#define WARPHEAT_ABI_REHEARSAL_H

#include "abi/Launches.h"

namespace warpheat::abi {

/// Names CUDA's timer. The others are preloaded.
constexpr char InjectionVariable[] = "CUDA_INJECTION64_PATH";
/// Set by tests that tune on the CPU device, with times of their own.
constexpr char TuneOnCpuVariable[] = "WARPHEAT_DEBUG_TUNE_ON_CPU";

/// In a build of twins, the variant with this name is the generic kernel's.
constexpr char ReferenceName[] = "reference";

/// The candidate with this name only counts; see passes/variants/Sites.cpp.
constexpr char CountingName[] = "any-size+counting";
/// Follows its symbol in that of an array of 64-bit words: the number of
/// counts, and then the counts.
constexpr char CountsSuffix[] = "_counts";

/// A launch that the program is about to make.
struct Rehearsal {
  const Kernel *Of;
  void **Arguments;
  /// The launch's stream; with OpenMP, an openmp::Launch.
  void *Where;
  /// True if the variant may take this launch.
  bool (*Takes)(const Rehearsal &Self, Variant &Tried);
  /// Makes the launch with that variant, or for null with the generic kernel.
  bool (*Start)(const Rehearsal &Self, const Variant *Tried);
  /// Writes the variant's own memory as its launch would, so that this is not
  /// taken for a result. It comes before memory is saved, and may be null.
  void (*Ready)(const Rehearsal &Self, const Variant &Tried) = nullptr;
  /// These return zero where that is not known, and may be null. A variable is
  /// sought in the module of a variant, or for null of the generic kernel.
  uint64_t (*FindVariable)(const Kernel &Of, const Variant *Beside,
                           const char *Symbol) = nullptr;
  int (*CountRegisters)(const Kernel &Of, const Variant &Tried) = nullptr;
};

/// Returns true if the generic kernel has run and could not be undone. That
/// then stands for the program's own launch.
using RehearseFunction = bool(const Rehearsal &);
constexpr char RehearseCuda[] = "warpheatRehearseCuda";
constexpr char RehearseHip[] = "warpheatRehearseHip";
constexpr char RehearseOpenMp[] = "warpheatRehearseOpenMp";

} // namespace warpheat::abi

#endif
