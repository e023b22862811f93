// One source file's counts, arranged so that lcov 2 accepts them.

#ifndef WARPHEAT_REPORT_COVERAGE_LCOVRECORD_H
#define WARPHEAT_REPORT_COVERAGE_LCOVRECORD_H

#include "report/coverage/Coverage.h"

namespace warpheat {

struct LcovRecord {
  struct Function {
    /// Mangled, and unique in the record.
    std::string Name;
    uint64_t Count = 0;
  };

  /// \p NumLines is the length of the file as it is now.
  static LcovRecord of(const CodeCounts &Code, unsigned NumLines);

  LineCounts Lines;
  /// The keys of these two maps are line numbers.
  std::multimap<unsigned, Function> Functions;
  std::multimap<unsigned, BranchCounts> Branches;
};

bool wasReached(const BranchCounts &Counts);

} // namespace warpheat

#endif
