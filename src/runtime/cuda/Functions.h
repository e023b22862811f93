#ifndef WARPHEAT_RUNTIME_CUDA_FUNCTIONS_H
#define WARPHEAT_RUNTIME_CUDA_FUNCTIONS_H

#include "abi/Launches.h"

namespace warpheat::runtime {

/// The driver's handles for a kernel and its variants, in one context.
struct Functions {
  Functions *Next;
  uint64_t Context;
  void *Generic;
  /// The handles are in the order of the kernel's variants. One is null if its
  /// variant has no code for this GPU, or could not be loaded without waiting.
  void **Variants;

  void *of(const abi::Kernel &Kernel, const abi::Variant &Variant) const {
    return Variants[&Variant - Kernel.Variants];
  }
};

/// Returns the handles for the thread's context, or null. The first call in a
/// context loads the functions, so it must come where the program would load
/// the generic kernel.
const Functions *functionsOf(const abi::Kernel &Kernel);

/// Returns true if the program has set a cluster size for the generic kernel.
bool runsInClusters(const abi::Kernel &Kernel);

} // namespace warpheat::runtime

#endif
