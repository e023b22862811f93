// The output formats of a coverage report; docs/coverage.md describes them.

#ifndef WARPHEAT_REPORT_COVERAGE_FORMATS_H
#define WARPHEAT_REPORT_COVERAGE_FORMATS_H

#include "report/coverage/Coverage.h"
#include "support/Outputs.h"

#include "llvm/Support/raw_ostream.h"

namespace warpheat {

void printTables(llvm::raw_ostream &Out, const CoverageReport &Report);
/// Prints nothing if divergence was not measured.
void printDivergence(llvm::raw_ostream &Out, const CoverageReport &Report);
void printJson(llvm::raw_ostream &Stream, const CoverageReport &Report);

// These two formats have one count per line, so host and device are summed.
void printLcov(llvm::raw_ostream &Out, const CoverageReport &Report);
void printCobertura(llvm::raw_ostream &Out, const CoverageReport &Report);

// These recognize what the functions above print, and printed in earlier
// versions.
extern const OutputKind JsonKind;
extern const OutputKind LcovKind;
extern const OutputKind CoberturaKind;

} // namespace warpheat

#endif
