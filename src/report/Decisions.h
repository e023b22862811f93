#ifndef WARPHEAT_REPORT_DECISIONS_H
#define WARPHEAT_REPORT_DECISIONS_H

#include "profile/Profile.h"

namespace warpheat {

std::vector<KernelResult> kernelsByTime(const Tuning &Tuned);
/// Such as "1.25x".
std::string formatSpeedup(uint64_t BeforeNs, uint64_t AfterNs);
std::string whatWasDone(const Tuning &Tuned, const KernelResult &Kernel);
/// What became of its candidates.
void printVerdicts(llvm::raw_ostream &Out, const KernelResult &Kernel);

/// The kernels by time: before, after, and what was done; then what became of
/// their candidates.
void printTuning(llvm::raw_ostream &Out, const Tuning &Tuned);
/// The same in one screen: fewer kernels, and of the candidates only those
/// whose results differed or could not be compared.
void printSummary(llvm::raw_ostream &Out, const Tuning &Tuned);

/// Prints nothing if there are none. \p Contents gives the lines of lambdas.
void printLaunchFacts(llvm::raw_ostream &Out, const LaunchFacts &Facts,
                      const Profile &Contents);

} // namespace warpheat

#endif
