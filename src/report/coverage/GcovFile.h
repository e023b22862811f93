// What gcov's counters tell of one source file, and how that becomes its host
// counts.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOVFILE_H
#define WARPHEAT_REPORT_COVERAGE_GCOVFILE_H

#include "report/coverage/Statements.h"

namespace warpheat {

/// The sum over all the objects that have code of the file.
struct GcovFile {
  /// A function's first line and its baseName. Columns differ between nvcc's
  /// compiles and GCC's. Code that was inlined has the default.
  using FunctionKey = std::pair<unsigned, std::string>;

  struct Branch {
    unsigned Line = 0;
    BranchWays Ways;
  };

  explicit GcovFile(std::string Text) : Source(std::move(Text)) {}

  Statements Source;
  std::map<unsigned, std::map<FunctionKey, uint64_t>> Lines;
  /// In the order of their code.
  std::map<std::pair<const Statement *, FunctionKey>, std::vector<Branch>>
      Branches;
  std::map<FunctionKey, FunctionCoverage> Functions;
};

/// Adds \p Counted to the host side of \p File.
void addGcovFile(FileCoverage &File, const GcovFile &Counted);

} // namespace warpheat

#endif
