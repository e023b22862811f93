// A way to build a kernel: facts to assume, and choices to make. A candidate is
// only a request. The plugin declines what it cannot prove and guards what it
// assumes, so no candidate, however it was edited, makes a wrong program.

#ifndef WARPHEAT_PROFILE_CANDIDATE_H
#define WARPHEAT_PROFILE_CANDIDATE_H

#include "abi/Rehearsal.h"
#include "profile/LaunchFacts.h"

namespace warpheat {

/// The reason for declining to merge the blocks of a kernel that coarsening
/// serves instead. Users can do nothing about it, so reports leave it out.
constexpr char NothingToMerge[] =
    "its threads are independent, so merging blocks does not apply";

constexpr unsigned MaxBlockThreads = 1024;

/// The other pointers that shared or adjoined a buffer; see FieldFacts.
struct Neighbours {
  std::vector<std::string> Shares;
  std::vector<std::string> Follows;

  void members(auto &Map) {
    Map.optional("shares", Shares);
    Map.optional("follows", Follows);
  }
};

/// What a variant assumes of the settings that its kernel reads from memory.
/// Each level includes those before it.
enum MemoryLevel : uint8_t {
  NoMemory,
  /// The outcomes of the branches that depend only on settings.
  MemoryFlags,
  /// Small trip counts, and divisors.
  MemoryCounts,
  /// Every value.
  MemoryValues
};

struct Choices {
  /// The block size to launch with, or zero to keep the program's.
  unsigned Threads = 0;
  /// The coarsening factor: how many original threads each thread replaces.
  unsigned Work = 1;
  /// Whether those original threads are adjacent, rather than a stride apart.
  bool Adjacent = false;
  /// How many original blocks are merged into one. This needs Threads to be
  /// zero.
  unsigned Blocks = 1;
  bool Weights = false;
  bool Unroll = false;
  /// Unrolls further, includes outer loops, and uses more registers to do so.
  bool Deep = false;
  /// Runs both arms of the branches in loops, and selects the results.
  bool Flatten = false;
  /// Keeps in registers the elements of local arrays that have constant
  /// indices.
  bool SplitArrays = false;
  bool Inline = false;
  bool PromoteCalls = false;
  /// Assumes nothing of which buffers overlap, for a cheaper guard.
  bool MayOverlap = false;
  /// Proves that buffers do not overlap from the ranges that the kernel
  /// accesses, rather than from their allocations.
  bool ByRange = false;
  /// The register limit for each thread, or zero to set none.
  unsigned Registers = 0;
  /// A MemoryLevel.
  unsigned Memory = NoMemory;

  bool operator==(const Choices &) const = default;
  bool needsCounts() const { return Weights || PromoteCalls; }
  /// Returns true if the choices apply to an OpenMP region. libomptarget makes
  /// a region's launch, and the link decides its callees and registers.
  bool suitsRegions() const {
    return Threads == 0 && Blocks == 1 && Registers == 0 && !Inline &&
           !Flatten && !SplitArrays && !PromoteCalls && !MayOverlap &&
           !ByRange && Memory == NoMemory;
  }
};

struct Candidate : Choices {
  /// The tier, and then each choice after a '+': "size1+4x128".
  std::string Name;
  std::map<std::string, Range> Values;
  /// Pointers that were the starts of allocations, or with ByRange, not null.
  std::map<std::string, Neighbours> Buffers;
  /// These two give a lifted kernel its branch counts; see
  /// passes/variants/Sites.cpp. If CountsEvery is not zero, one thread in that
  /// many updates counters. SiteCounts holds the result.
  unsigned CountsEvery = 0;
  std::vector<uint64_t> SiteCounts;
  /// Whether the variant is enabled by default.
  bool Chosen = false;
  /// Whether the candidate was tuned as a variant of lifted PTX.
  bool Grafted = false;
  /// Whether to build the candidate's twin instead; see
  /// passes/variants/Twins.cpp. Only the launcher sets this, whatever a profile
  /// contains.
  bool Twin = false;

  /// Returns true if the candidate asks for the twin of the generic kernel.
  bool isReference() const { return Twin && Name == abi::ReferenceName; }
  llvm::StringLiteral fault() const {
    if (Threads > MaxBlockThreads)
      return "threads is above 1024";
    if (Work < 1 || Work > (Threads == 0 ? 1 : 16))
      return "work is not from 1 to 16, or is given without threads";
    if (Blocks < 1 || Blocks > (Threads == 0 ? 16 : 1))
      return "blocks is not from 1 to 16, or is given with threads";
    if (Registers != 0 && (Registers < 24 || Registers > 255))
      return "registers is not from 24 to 255";
    if (Memory > MemoryValues)
      return "memory is above 3";
    return "";
  }
  void members(auto &Map) {
    Map("name", Name);
    Map("values", Values);
    Map("work", Work);
    Map.optional("buffers", Buffers);
    Map.optional("threads", Threads);
    Map.optional("adjacent", Adjacent);
    Map.optional("blocks", Blocks);
    Map.optional("weights", Weights);
    Map.optional("unroll", Unroll);
    Map.optional("deep", Deep);
    Map.optional("flatten", Flatten);
    Map.optional("split_arrays", SplitArrays);
    Map.optional("inline", Inline);
    Map.optional("promote_calls", PromoteCalls);
    Map.optional("may_overlap", MayOverlap);
    Map.optional("by_range", ByRange);
    Map.optional("registers", Registers);
    Map.optional("memory", Memory);
    Map.optional("counts_every", CountsEvery);
    Map.optional("site_counts", SiteCounts);
    Map.optional("chosen", Chosen);
    Map.optional("grafted", Grafted);
    Map.optional("twin", Twin);
  }
};

inline llvm::StringRef tierOf(llvm::StringRef CandidateName) {
  return CandidateName.split('+').first;
}

/// Returns the candidate called \p Name, or null if there is none.
inline const Candidate *findCandidate(llvm::ArrayRef<Candidate> All,
                                      llvm::StringRef Name) {
  const Candidate *Match = llvm::find_if(
      All, [&](const Candidate &Other) { return Other.Name == Name; });
  return Match == All.end() ? nullptr : Match;
}

/// Maps each kernel's name to its candidates.
using Candidates = std::map<std::string, std::vector<Candidate>>;

} // namespace warpheat

#endif
