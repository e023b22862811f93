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

/// Of one branch.
struct Divergence {
  /// The counters of a branch, in order.
  enum Counter : uint8_t { LanesAt, VisitsAt, SplitsAt, NumCounters };

  /// The times that a warp came to it, and that its lanes then disagreed.
  uint64_t Visits = 0;
  uint64_t Splits = 0;
  /// The active lanes of all visits.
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
  /// Of the text that was compiled.
  std::string Checksum;
  /// By "LINE", and by "LINE:COLUMN".
  std::map<std::string, uint64_t> Lines;
  std::map<std::string, Divergence> Branches;
  /// The lines are those of optimized code, which merges and unrolls them.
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

/// By path, from the current folder for those below it.
using Sources = std::map<std::string, SourceCounts>;

/// What a module's counters count in one source file.
struct FileSites {
  std::string Checksum;
  /// Each is a line, and then counters, of which it has the largest.
  std::vector<std::vector<unsigned>> Lines;
  /// Each is a line, a column, and the first of the branch's counters.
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

/// By absolute path.
using Sites = std::map<std::string, FileSites>;

/// Adds the file, with its checksum, if it is new.
FileSites &sitesOfFile(Sites &All, const std::string &Path);
std::string nameOfSites(const Sites &All);
bool namesSites(llvm::StringRef FunctionName);

/// The same whatever ends its lines, since git may change that. Empty if the
/// file cannot be read.
std::string sourceChecksum(llvm::StringRef Path);

/// False if they are of different texts of one file.
bool addSources(Sources &Sum, const Sources &Added);
llvm::Expected<Sources> readSites(llvm::StringRef FunctionName,
                                  llvm::ArrayRef<uint64_t> Counters);

} // namespace warpheat

#endif
