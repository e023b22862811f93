#ifndef WARPHEAT_REPORT_COVERAGE_H
#define WARPHEAT_REPORT_COVERAGE_H

#include "llvm/ProfileData/Coverage/CoverageMapping.h"

namespace warpheat {

/// For each source file: the lines, functions and branches that ran, and the
/// lines that did not. A template counts once, and ran if any instance did.
void printCoverage(llvm::raw_ostream &Out,
                   const llvm::coverage::CoverageMapping &Coverage);

} // namespace warpheat

#endif
