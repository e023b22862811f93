// One file that a run wrote, read whole before any of it is added up. So a bad
// one adds nothing, and many can be read at once.

#ifndef WARPHEAT_PROFILE_RUNFILE_H
#define WARPHEAT_PROFILE_RUNFILE_H

#include "profile/Counts.h"
#include "profile/LaunchFacts.h"
#include "profile/Sources.h"

#include "llvm/Support/Allocator.h"

namespace warpheat {

struct RunFile {
  /// Of counts, or of launch facts.
  static llvm::Expected<RunFile> parse(llvm::StringRef Path,
                                       llvm::StringRef Bytes);

  llvm::InstrProfKind Kind = llvm::InstrProfKind::Unknown;
  std::vector<llvm::NamedInstrProfRecord> Records;
  /// One for each module.
  std::vector<Sources> BySource;
  LaunchFacts Launches;
  size_t NumCounters = 0;
  /// Such as the targets of indirect calls, which are not among the counters.
  bool HasValues = false;

private:
  llvm::BumpPtrAllocator Names;
};

} // namespace warpheat

#endif
