// What the launcher must know of ptxas's report, and of PTX.

#ifndef WARPHEAT_LAUNCHER_PTXAS_H
#define WARPHEAT_LAUNCHER_PTXAS_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <set>
#include <string>

namespace warpheat {

/// Registers for each thread, by kernel.
using RegisterCounts = std::map<std::string, unsigned, std::less<>>;

/// What `ptxas -v` prints.
struct PtxasReport {
  RegisterCounts Registers;
  /// What it would print without -v.
  std::string Diagnostics;

  static PtxasReport parse(llvm::StringRef Text);
};

/// The most registers that allow every block size that \p Registers allows.
unsigned registerLimitLike(unsigned Registers);

/// The kernels that declare their largest block, which ptxas then makes fit.
std::set<std::string> kernelsWithLaunchBounds(llvm::StringRef Ptx);

std::set<std::string> functionsThatCallThemselves(llvm::StringRef Ptx);

std::string withRegisterLimits(llvm::StringRef Ptx,
                               const RegisterCounts &Limits);

} // namespace warpheat

#endif
