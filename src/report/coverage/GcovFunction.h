#ifndef WARPHEAT_REPORT_COVERAGE_GCOVFUNCTION_H
#define WARPHEAT_REPORT_COVERAGE_GCOVFUNCTION_H

#include "report/coverage/GcovFile.h"
#include "report/coverage/GcovNotes.h"

namespace warpheat {

/// Returns the sums for a file that the notes name, or null if that file is not
/// to be reported.
using GcovFileFinder = llvm::function_ref<GcovFile *(llvm::StringRef Name)>;

/// Adds the function, and the lines of its blocks, to the files that they are
/// in. Clang's notes do not distinguish an exception edge from a branch, so
/// branches are added only if \p IsGcc is set.
void addGcovFunction(const GcovFunction &Function, bool IsGcc,
                     GcovFileFinder FindFile);

} // namespace warpheat

#endif
