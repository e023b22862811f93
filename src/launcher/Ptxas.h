// What the launcher must know of ptxas's report, and of PTX.

#ifndef WARPHEAT_LAUNCHER_PTXAS_H
#define WARPHEAT_LAUNCHER_PTXAS_H

#include "ptx/Module.h"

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

/// True if it declares its largest block, which ptxas then makes fit.
bool hasLaunchBounds(const ptx::Module &Ptx, llvm::StringRef Kernel);

std::set<std::string> functionsThatCallThemselves(const ptx::Module &Ptx);

/// \p Limits are for kernels that it has.
std::string withRegisterLimits(const ptx::Module &Ptx,
                               const RegisterCounts &Limits);

} // namespace warpheat

#endif
