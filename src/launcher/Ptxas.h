// Reads the output of `ptxas -v`, and inspects and edits PTX for register
// limits and recursion.

#ifndef WARPHEAT_LAUNCHER_PTXAS_H
#define WARPHEAT_LAUNCHER_PTXAS_H

#include "ptx/Module.h"

#include <map>
#include <set>
#include <string>

namespace warpheat {

/// The number of registers per thread, by kernel.
using RegisterCounts = std::map<std::string, unsigned, std::less<>>;

/// What `ptxas -v` prints.
struct PtxasReport {
  RegisterCounts Registers;
  /// The lines that ptxas would also print without -v.
  std::string Diagnostics;

  static PtxasReport parse(llvm::StringRef Text);
};

/// Returns the most registers that allow every block size that \p Registers
/// allows.
unsigned registerLimitLike(unsigned Registers);

/// Returns true if \p Kernel declares its largest block size. ptxas then limits
/// its registers to fit.
bool hasLaunchBounds(const ptx::Module &Ptx, llvm::StringRef Kernel);

std::set<std::string> functionsThatCallThemselves(const ptx::Module &Ptx);

/// Returns the text of \p Ptx with a .maxnreg for each kernel in \p Limits. All
/// of those kernels must be in \p Ptx.
std::string withRegisterLimits(const ptx::Module &Ptx,
                               const RegisterCounts &Limits);

} // namespace warpheat

#endif
