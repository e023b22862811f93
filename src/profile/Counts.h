// Reads LLVM's raw and indexed files, whatever state they are in.

#ifndef WARPHEAT_PROFILE_COUNTS_H
#define WARPHEAT_PROFILE_COUNTS_H

#include "llvm/ProfileData/InstrProf.h"

#include <string>
#include <vector>

namespace warpheat {

/// The target of host code, after the file name that Clang looks for.
constexpr llvm::StringLiteral HostTarget = "default";

/// The target that a file's name gives: "sm_90" for `sm_90.app.profraw`. For
/// OpenMP it is a triple.
llvm::StringRef targetOfFile(llvm::StringRef Path);

/// True for the target of libomptarget's host device.
inline bool isHostDevice(llvm::StringRef Target) {
  return Target.contains("-linux");
}

/// Counters of a static function are named after its file too.
inline llvm::StringRef symbolOf(llvm::StringRef CounterName) {
  return CounterName.substr(CounterName.find_last_of(";:") + 1);
}

/// For `cover`, the counters of a function are named after its file and its
/// regions too, so that those of other programs and configurations stay apart.
/// The name does not start with the path, since LLVM's reader would strip that.
inline std::string coveredName(llvm::StringRef Name, llvm::StringRef Path,
                               uint64_t RegionsHash, bool IsKernel) {
  return ((IsKernel ? "kernel in " : "in ") + Path + "#" +
          llvm::Twine::utohexstr(RegionsHash) + ":" + Name)
      .str();
}

inline bool namesKernel(llvm::StringRef CoveredName) {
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

/// Passes each function's record to \p Take; the record's name does not outlive
/// the call. \p Path is only for messages.
llvm::Expected<Counts>
readCounts(llvm::StringRef Path, llvm::StringRef Bytes,
           llvm::function_ref<void(llvm::NamedInstrProfRecord &)> Take);

} // namespace warpheat

#endif
