// What gcov tells of one source file, and how that becomes its host counts.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOVFILE_H
#define WARPHEAT_REPORT_COVERAGE_GCOVFILE_H

#include "report/coverage/Coverage.h"

namespace warpheat {

/// The sum over all the objects that have code of the file.
struct GcovFile {
  struct Line {
    uint64_t Count = 0;
    /// In the order of their code, and without the edges of exceptions.
    std::vector<BranchWays> Branches;
    bool MayThrow = false;
  };
  std::map<unsigned, Line> Lines;
  /// By line and baseName. Columns differ between nvcc's compiles and GCC's.
  std::map<std::pair<unsigned, std::string>, FunctionCoverage> Functions;
};

/// Returns a function's name without its scope, template arguments or
/// parameters.
std::string baseName(const std::string &Symbol);

/// Adds \p Counted to the host side of \p File, whose text is \p Text.
void addGcovFile(FileCoverage &File, const GcovFile &Counted,
                 llvm::StringRef Text);

} // namespace warpheat

#endif
