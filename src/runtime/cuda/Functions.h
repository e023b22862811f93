#ifndef WARPHEAT_RUNTIME_CUDA_FUNCTIONS_H
#define WARPHEAT_RUNTIME_CUDA_FUNCTIONS_H

#include "abi/Launches.h"

namespace warpheat::runtime {

/// The driver's handles for a kernel and its variants, in one context.
struct Functions {
  Functions *Next;
  uint64_t Context;
  void *Generic;
  /// In the order of the kernel's variants. Null for one that has no code for
  /// this GPU, or that could not be loaded without waiting.
  void **Variants;

  void *of(const abi::Kernel &Kernel, const abi::Variant &Variant) const {
    return Variants[&Variant - Kernel.Variants];
  }
};

/// Returns those of the thread's context, or null. The first call in a context
/// loads them, so it must come where the program would load the generic kernel.
const Functions *functionsOf(const abi::Kernel &Kernel);

/// True if the program has given the generic kernel a cluster's size.
bool runsInClusters(const abi::Kernel &Kernel);

} // namespace warpheat::runtime

#endif
