#ifndef WARPHEAT_PASSES_VARIANTS_DISTANCES_H
#define WARPHEAT_PASSES_VARIANTS_DISTANCES_H

#include "passes/variants/Fields.h"

namespace warpheat {

/// The numbers that a kernel adds to one of its pointers, and that could take
/// it to another allocation.
struct Distances {
  /// Those that the launch gives, which a guard can check.
  std::vector<Distance> Given;
  /// There are others, so the pointer may lead anywhere.
  bool Unchecked = false;
  /// One of 32 bits comes from memory, and is the same for a whole block.
  bool LoadsSetting = false;
};

/// By the name of the pointer's field.
using DistancesByPointer = std::map<std::string, Distances>;

/// Call it before any field is assumed.
DistancesByPointer findDistances(llvm::Function &Body,
                                 const KernelFields &Fields,
                                 const GpuTarget &Target);

} // namespace warpheat

#endif
