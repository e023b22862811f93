// Reads LLVM's raw and indexed profiles, and survives damaged ones.

#ifndef WARPHEAT_PROFILE_COUNTS_H
#define WARPHEAT_PROFILE_COUNTS_H

#include "llvm/ProfileData/InstrProf.h"

#include <string>
#include <vector>

namespace warpheat {

/// The target name for host code. Clang looks for `default.profdata`.
constexpr llvm::StringLiteral HostTarget = "default";

/// Returns the target in a file's name: "sm_90" for `sm_90.app.profraw`. An
/// OpenMP target is a triple.
llvm::StringRef targetOfFile(llvm::StringRef Path);

/// Returns true if \p Target is libomptarget's host device.
inline bool isHostDevice(llvm::StringRef Target) {
  return Target.contains("-linux");
}

/// Returns the function's symbol, without the file name that prefixes the
/// counter name of a static function.
inline llvm::StringRef symbolOf(llvm::StringRef CounterName) {
  return CounterName.substr(CounterName.find_last_of(";:") + 1);
}

/// Returns a function's counter name under `cover`. The name includes the file
/// and a hash of the regions, which keeps other programs and configurations
/// apart. It does not start with the path, since LLVM's reader would strip
/// that.
inline std::string coveredName(llvm::StringRef Name, llvm::StringRef Path,
                               uint64_t RegionsHash, bool IsKernel) {
  return ((IsKernel ? "kernel in " : "in ") + Path + "#" +
          llvm::Twine::utohexstr(RegionsHash) + ":" + Name)
      .str();
}

inline bool isCoveredKernelName(llvm::StringRef CoveredName) {
  return CoveredName.starts_with("kernel in ");
}

struct Counts {
  llvm::InstrProfKind Kind = llvm::InstrProfKind::Unknown;
  bool Indexed = false;

  bool fromFrontEnd() const {
    return static_cast<bool>(Kind &
                             llvm::InstrProfKind::FrontendInstrumentation);
  }
};

/// Passes each function's record to \p OnRecord; the record's name does not
/// outlive the call. \p Path is only for messages.
llvm::Expected<Counts>
readCounts(llvm::StringRef Path, llvm::StringRef Bytes,
           llvm::function_ref<void(llvm::NamedInstrProfRecord &)> OnRecord);

} // namespace warpheat

#endif
