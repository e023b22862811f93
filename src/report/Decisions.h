#ifndef WARPHEAT_REPORT_DECISIONS_H
#define WARPHEAT_REPORT_DECISIONS_H

#include "profile/Profile.h"

namespace warpheat {

std::vector<KernelResult> kernelsByTime(const Tuning &Tuned);
/// Returns text such as "1.25x".
std::string formatSpeedup(uint64_t BeforeNs, uint64_t AfterNs);
std::string describeChanges(const Tuning &Tuned, const KernelResult &Kernel);
/// Prints the outcome of each of the kernel's candidates.
void printVerdicts(llvm::raw_ostream &Out, const KernelResult &Kernel);

/// Prints the kernels, slowest first, with their times before and after tuning
/// and what was changed. Then prints the outcomes of their candidates.
void printTuning(llvm::raw_ostream &Out, const Tuning &Tuned);
/// Prints a form of printTuning's report that fits one screen. It has fewer
/// kernels, and only the candidates whose results differed or could not be
/// compared.
void printSummary(llvm::raw_ostream &Out, const Tuning &Tuned);

/// Prints nothing if \p Facts is empty. \p Contents gives the lines of lambdas.
void printLaunchFacts(llvm::raw_ostream &Out, const LaunchFacts &Facts,
                      const Profile &Contents);

} // namespace warpheat

#endif
