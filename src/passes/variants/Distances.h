#ifndef WARPHEAT_PASSES_VARIANTS_DISTANCES_H
#define WARPHEAT_PASSES_VARIANTS_DISTANCES_H

#include "passes/variants/Fields.h"

namespace warpheat {

/// The numbers that a kernel adds to one of its pointers, and that could take
/// it to another allocation.
struct Distances {
  /// The distances that come from the launch's fields, which a guard can check.
  std::vector<Distance> Checked;
  /// There are other distances too, so the pointer may lead anywhere.
  bool Unchecked = false;
  /// A 32-bit distance is loaded from memory, and is the same for a whole
  /// block.
  bool LoadsSetting = false;
};

/// The key is the name of the pointer's field.
using DistancesByPointer = std::map<std::string, Distances>;

/// Finds the distances of each pointer. Call it before any field is assumed.
DistancesByPointer findDistances(llvm::Function &Body,
                                 const KernelFields &Fields,
                                 const GpuTarget &Target);

} // namespace warpheat

#endif
