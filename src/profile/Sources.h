// Counts by source position, which a build with --heat or --divergence adds to
// Clang's counters.
//
// In a raw file they are the counters of one more function for each module,
// whose name says what they count. So the runtime saves them and adds them up
// like any others, and `merge` needs neither the program nor its sources.

#ifndef WARPHEAT_PROFILE_SOURCES_H
#define WARPHEAT_PROFILE_SOURCES_H

#include "profile/Json.h"
#include "profile/Lambdas.h"

namespace warpheat {

/// The divergence counts of one branch.
struct Divergence {
  /// The counters of a branch, in order.
  enum Counter : uint8_t { LanesAt, VisitsAt, SplitsAt, NumCounters };

  /// How often a warp reached the branch, and how often its lanes diverged
  /// there.
  uint64_t Visits = 0;
  uint64_t Splits = 0;
  /// The number of active lanes, summed over all visits.
  uint64_t Lanes = 0;

  double splitShare() const { return per(Splits); }
  double meanLanes() const { return per(Lanes); }
  void add(const Divergence &Other);

  void members(auto &Map) {
    Map("visits", Visits);
    Map("splits", Splits);
    Map("lanes", Lanes);
  }

private:
  double per(uint64_t Count) const {
    return Visits == 0
               ? 0
               : static_cast<double>(Count) / static_cast<double>(Visits);
  }
};

struct SourceCounts {
  /// The checksum of the source text that was compiled.
  std::string Checksum;
  /// The keys of Lines are "LINE", and those of Branches are "LINE:COLUMN".
  std::map<std::string, uint64_t> Lines;
  std::map<std::string, Divergence> Branches;
  /// Whether the lines were counted in optimized code, which merges and unrolls
  /// them.
  bool Optimized = false;
  LambdaLines Lambdas;

  void members(auto &Map) {
    Map("checksum", Checksum);
    Map("lines", Lines);
    Map.optional("branches", Branches);
    Map.optional("optimized", Optimized);
    Map.optional("lambdas", Lambdas);
  }
};

/// Maps each source file's path to its counts. A path below the current folder
/// is relative.
using Sources = std::map<std::string, SourceCounts>;

/// What a module's counters count in one source file.
struct FileSites {
  std::string Checksum;
  /// Each entry is a line number, and then counter indices. The line's count is
  /// the largest of those counters.
  std::vector<std::vector<unsigned>> Lines;
  /// Each entry is a line, a column, and the index of the branch's first
  /// counter.
  std::vector<std::vector<unsigned>> Branches;
  bool Optimized = false;
  LambdaLines Lambdas;

  void members(auto &Map) {
    Map("checksum", Checksum);
    Map("lines", Lines);
    Map("branches", Branches);
    Map.optional("optimized", Optimized);
    Map.optional("lambdas", Lambdas);
  }
};

/// Maps each source file's absolute path to its sites.
using Sites = std::map<std::string, FileSites>;

/// Returns the file's entry. A new entry gets the file's checksum.
FileSites &sitesOfFile(Sites &All, const std::string &Path);
std::string nameOfSites(const Sites &All);
bool isSitesName(llvm::StringRef FunctionName);

/// Returns the file's checksum, or "" if it cannot be read. The checksum
/// ignores carriage returns, since git may change line endings.
std::string sourceChecksum(llvm::StringRef Path);

/// Adds \p Added to \p Sum. Returns false if they have different checksums for
/// a file.
bool addSources(Sources &Sum, const Sources &Added);
llvm::Expected<Sources> readSites(llvm::StringRef FunctionName,
                                  llvm::ArrayRef<uint64_t> Counters);

} // namespace warpheat

#endif
