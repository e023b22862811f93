#ifndef WARPHEAT_PASSES_COUNT_NEWMAPPING_H
#define WARPHEAT_PASSES_COUNT_NEWMAPPING_H

#include "passes/count/MappingRecords.h"
#include "passes/count/SourceLines.h"

#include "llvm/ProfileData/Coverage/CoverageMapping.h"

namespace warpheat {

/// Sets \p MainFile to the number, in the module's list, of the function's
/// file.
llvm::Expected<std::vector<llvm::coverage::CounterMappingRegion>>
readRegions(const MappingRecord &Record, unsigned &MainFile);

/// Returns the first region, unless a constructor's initializers come before.
const llvm::coverage::CounterMappingRegion &
bodyAmong(llvm::ArrayRef<llvm::coverage::CounterMappingRegion> Regions);

/// Replaces the mapping of \p F, which must have counters. With \p KeepsExtent,
/// its body's region stays, by which a report knows its other copies. Returns
/// false if no code is left to map.
llvm::Expected<bool> mapAnew(llvm::Function &F, const MappingRecord &Record,
                             const SourceLines &Source, bool KeepsExtent);

} // namespace warpheat

#endif
