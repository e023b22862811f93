// A way to build a kernel: facts to assume, and choices to make. It is only a
// wish. The plugin declines what it cannot prove and guards what it assumes, so
// no candidate, however it was edited, makes a wrong program.

#ifndef WARPHEAT_PROFILE_CANDIDATE_H
#define WARPHEAT_PROFILE_CANDIDATE_H

#include "abi/Rehearsal.h"
#include "profile/LaunchFacts.h"

namespace warpheat {

constexpr unsigned MaxBlockThreads = 1024;

/// Which other pointers lay where; as in FieldFacts.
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
  /// Which way the branches go that depend on them alone.
  MemoryFlags,
  /// Small trip counts, and divisors.
  MemoryCounts,
  /// Every value.
  MemoryValues
};

struct Choices {
  /// The size of the blocks to launch in place of the program's; or zero.
  unsigned Threads = 0;
  /// How many of the program's threads each of those stands for.
  unsigned Work = 1;
  /// Those are next to each other, rather than a stride apart.
  bool Adjacent = false;
  /// How many of the program's blocks each block stands for, if they are kept.
  unsigned Blocks = 1;
  bool Weights = false;
  bool Unroll = false;
  /// Unrolls further still, outer loops too, and takes the registers for that.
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
  /// Tells buffers apart by the ranges that the kernel touches, and not by
  /// their allocations.
  bool ByRange = false;
  /// The most for each thread; or zero.
  unsigned Registers = 0;
  /// A MemoryLevel.
  unsigned Memory = NoMemory;

  bool operator==(const Choices &) const = default;
  bool needsCounts() const { return Weights || PromoteCalls; }
  /// An OpenMP region's launch is libomptarget's, and its callees and registers
  /// are settled by the link.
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
  /// For a lifted kernel; see passes/variants/Sites.cpp. If the first is not
  /// zero, one in that many threads counts. The second is what they counted.
  unsigned CountsEvery = 0;
  std::vector<uint64_t> SiteCounts;
  /// It runs without being asked for.
  bool Chosen = false;
  /// It was tried in place of nvcc's kernel.
  bool Grafted = false;
  /// Its twin is built in its place; see passes/variants/Twins.cpp. Only the
  /// launcher sets this, whatever a profile says.
  bool Twin = false;

  /// True if it asks for the twin of the generic kernel.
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

/// Returns null if there is none with that name.
inline const Candidate *findCandidate(llvm::ArrayRef<Candidate> All,
                                      llvm::StringRef Name) {
  const Candidate *Found = llvm::find_if(
      All, [&](const Candidate &Next) { return Next.Name == Name; });
  return Found == All.end() ? nullptr : Found;
}

/// By kernel.
using Candidates = std::map<std::string, std::vector<Candidate>>;

} // namespace warpheat

#endif
