// gcov's counts for one source file, and their conversion to the report's host
// counts.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOVFILE_H
#define WARPHEAT_REPORT_COVERAGE_GCOVFILE_H

#include "report/coverage/Statements.h"

namespace warpheat {

/// The counts summed over all the objects that contain code from the file.
struct GcovFile {
  /// A function's first line and its baseName. The column is not used, since it
  /// differs between nvcc's compiles and GCC's. Inlined code has the default
  /// key.
  using FunctionKey = std::pair<unsigned, std::string>;

  struct Branch {
    unsigned Line = 0;
    BranchCounts Counts;
  };

  explicit GcovFile(std::string Text) : Source(std::move(Text)) {}

  Statements Source;
  std::map<unsigned, std::map<FunctionKey, uint64_t>> Lines;
  /// Each statement's branches are in the order of the generated code.
  std::map<std::pair<const Statement *, FunctionKey>, std::vector<Branch>>
      Branches;
  std::map<FunctionKey, FunctionCoverage> Functions;
};

/// Adds \p Gcov to the host side of \p File.
void addGcovFile(FileCoverage &File, const GcovFile &Gcov);

} // namespace warpheat

#endif
