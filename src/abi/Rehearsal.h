// How a program hands a launch to the timer, which `optimize` has loaded into
// it, to be tried with each variant.

#ifndef WARPHEAT_ABI_REHEARSAL_H
#define WARPHEAT_ABI_REHEARSAL_H

#include "abi/Launches.h"

namespace warpheat::abi {

/// The variable that names CUDA's timer. The other timers are preloaded.
constexpr char InjectionVariable[] = "CUDA_INJECTION64_PATH";
/// Set by tests that tune on the CPU device, with times of their own.
constexpr char TuneOnCpuVariable[] = "WARPHEAT_DEBUG_TUNE_ON_CPU";

/// In a build of twins, the variant with this name is the generic kernel's
/// twin.
constexpr char ReferenceName[] = "reference";

/// The candidate with this name only counts; see passes/variants/Sites.cpp.
constexpr char CountingName[] = "any-size+counting";
/// That candidate's symbol plus this suffix names an array of 64-bit words: the
/// number of counts, and then the counts.
constexpr char CountsSuffix[] = "_counts";

/// A launch that the program is about to make.
struct Rehearsal {
  const Kernel *Of;
  void **Arguments;
  /// The launch's stream; with OpenMP, an openmp::Launch.
  void *Where;
  /// Returns true if the variant may be used for this launch.
  bool (*Takes)(const Rehearsal &Self, Variant &Tried);
  /// Launches the variant, or the generic kernel if \p Tried is null.
  bool (*Start)(const Rehearsal &Self, const Variant *Tried);
  /// Writes the variant's own memory as its launch would, so that those writes
  /// are not mistaken for results. It is called before memory is saved, and may
  /// be null.
  void (*Ready)(const Rehearsal &Self, const Variant &Tried) = nullptr;
  /// These two return zero if the answer is unknown, and may be null. A
  /// variable is looked up in the module of \p Candidate, or of the generic
  /// kernel if \p Candidate is null.
  uint64_t (*FindVariable)(const Kernel &Generic, const Variant *Candidate,
                           const char *Symbol) = nullptr;
  int (*CountRegisters)(const Kernel &Generic, const Variant &Tried) = nullptr;
};

/// Returns true if the generic kernel has run and could not be undone. That run
/// then replaces the program's own launch.
using RehearseFunction = bool(const Rehearsal &);
constexpr char RehearseCuda[] = "warpheatRehearseCuda";
constexpr char RehearseHip[] = "warpheatRehearseHip";
constexpr char RehearseOpenMp[] = "warpheatRehearseOpenMp";

} // namespace warpheat::abi

#endif
