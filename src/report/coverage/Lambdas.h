#ifndef WARPHEAT_REPORT_COVERAGE_LAMBDAS_H
#define WARPHEAT_REPORT_COVERAGE_LAMBDAS_H

#include "report/coverage/Coverage.h"
#include "support/SourceText.h"

namespace warpheat {

/// Lists each lambda only on the sides that compile it, and lists a lambda that
/// nothing calls as missed.
void correctLambdas(FileCoverage &File, const SourceText &Source);

} // namespace warpheat

#endif
