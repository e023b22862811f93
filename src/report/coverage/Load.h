#ifndef WARPHEAT_REPORT_COVERAGE_LOAD_H
#define WARPHEAT_REPORT_COVERAGE_LOAD_H

#include "report/coverage/Coverage.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/GlobPattern.h"

namespace warpheat {

/// Which source files to report.
class PathFilter {
public:
  /// The patterns must outlive the filter. If \p Include is empty, every file
  /// is included.
  static llvm::Expected<PathFilter> create(llvm::ArrayRef<std::string> Include,
                                           llvm::ArrayRef<std::string> Exclude);
  bool admits(llvm::StringRef Absolute) const;
  bool hasIncludes() const { return !Include.empty(); }

private:
  std::vector<llvm::GlobPattern> Include;
  std::vector<llvm::GlobPattern> Exclude;
};

/// Adds to one side of \p Report. \p Objects are files with coverage mappings,
/// and \p CountsFile is an indexed profile, if anything ran.
llvm::Error addCoverage(CoverageReport &Report, CodeCounts FileCoverage::*Side,
                        llvm::ArrayRef<std::string> Objects,
                        std::optional<llvm::StringRef> CountsFile,
                        const PathFilter &Filter);

} // namespace warpheat

#endif
