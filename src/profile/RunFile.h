// One file that a run wrote. It is parsed completely before any of it is
// merged, so a bad file adds nothing, and many files can be read in parallel.

#ifndef WARPHEAT_PROFILE_RUNFILE_H
#define WARPHEAT_PROFILE_RUNFILE_H

#include "profile/Counts.h"
#include "profile/LaunchFacts.h"
#include "profile/Sources.h"

#include "llvm/Support/Allocator.h"

namespace warpheat {

struct RunFile {
  /// Parses a file of counts or of launch facts.
  static llvm::Expected<RunFile> parse(llvm::StringRef Path,
                                       llvm::StringRef Bytes);

  llvm::InstrProfKind Kind = llvm::InstrProfKind::Unknown;
  std::vector<llvm::NamedInstrProfRecord> Records;
  /// The counts by source position, with an entry for each module.
  std::vector<Sources> BySource;
  LaunchFacts Launches;
  size_t NumCounters = 0;
  /// Whether the file has value profiles, such as the targets of indirect
  /// calls. Those are not among the counters.
  bool HasValues = false;

private:
  llvm::BumpPtrAllocator Names;
};

} // namespace warpheat

#endif
