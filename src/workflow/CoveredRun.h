// `cover --jit`, or with no build: modules get their counters as the run loads
// them.

#ifndef WARPHEAT_WORKFLOW_COVEREDRUN_H
#define WARPHEAT_WORKFLOW_COVEREDRUN_H

#include "profile/Profile.h"
#include "report/coverage/Load.h"
#include "tune/RunSettings.h"

namespace warpheat {

/// Given this subcommand and the folder of abi/LoadedModules.h, `warpheat`
/// prints the counts of Python statements so far, for coverage.py.
constexpr char PythonCountsCommand[] = "python-counts";

/// Makes the run compile its kernels anew, record their PTX, and load them with
/// counters. \p Folder is that of abi/LoadedModules.h, and the run saves its
/// counts in \p RawFolder.
llvm::Error prepareCoveredRun(llvm::StringRef Folder, llvm::StringRef RawFolder,
                              RunSettings &Settings);

/// Adds the Python functions to a \p Report that has all else, and prints what
/// the run loaded that the report cannot name, or covers only in part.
llvm::Error addCoverageOfRun(CoverageReport &Report, llvm::StringRef Folder,
                             const Profile &Counted, const PathFilter &Filter);

/// Implements PythonCountsCommand.
llvm::Error printPythonCounts(llvm::StringRef Folder);

} // namespace warpheat

#endif
