#ifndef WARPHEAT_WORKFLOW_COVERAGEOUTPUTS_H
#define WARPHEAT_WORKFLOW_COVERAGEOUTPUTS_H

#include "build/Builds.h"
#include "report/coverage/Coverage.h"

#include "llvm/Support/Error.h"

namespace warpheat {

/// The files to write a coverage report to, and its thresholds. Each path may
/// be empty.
struct CoverageOutputs {
  std::string HtmlFolder;
  std::string Lcov;
  std::string Cobertura;
  std::string Json;
  /// The --fail-under percentages, indexed by Measure.
  std::array<double, MeasureNames.size()> Thresholds = {};

  /// Fails for a path that cannot or must not be written, so that this is known
  /// before a long run. No report may replace the program that \p Build makes.
  llvm::Error check(const BuildCommand &Build) const;
  /// Prints the tables and writes every file that can be written. A missed
  /// threshold is a failure too.
  llvm::Error deliver(const CoverageReport &Report) const;
};

} // namespace warpheat

#endif
