// What a module counts. Each counter is a sum of blocks' counts, or one of a
// branch's votes; Plan.h finds a cheap way to get them all.

#ifndef WARPHEAT_PTX_COUNTERS_H
#define WARPHEAT_PTX_COUNTERS_H

#include "counting/Event.h"
#include "profile/CounterLayout.h"
#include "ptx/Places.h"

namespace warpheat::ptx {

struct CountedFunction {
  CountedFunction(const Module &M, Blocks Own, bool Optimized)
      : Code(std::move(Own)), Source(M, Code, Optimized), Worth(Code.size()) {}

  const Blocks Code;
  const Places Source;
  /// What the counters gain when a thread enters each block.
  std::vector<Weights> Worth;
  /// By block: the first of the counters of its jump's divergence.
  std::map<unsigned, unsigned> Votes;
};

/// A counter to be.
class BlockSum {
public:
  BlockSum() = default;
  BlockSum(CountedFunction &In, llvm::ArrayRef<unsigned> Blocks) {
    add(In, Blocks);
  }

  void add(CountedFunction &In, llvm::ArrayRef<unsigned> Blocks) {
    for (const unsigned Block : Blocks)
      Parts.push_back({&In, Block, 1});
  }
  void add(CountedFunction &In, const Weights &Blocks) {
    for (const auto [Block, Weight] : Blocks)
      Parts.push_back({&In, Block, Weight});
  }
  /// Makes it the next counter of the layout's last function, and returns its
  /// number there.
  unsigned appendTo(CounterLayout &Layout) const {
    for (const auto [In, Block, Weight] : Parts)
      addWeights(In->Worth[Block], {{Layout.NumCounters, Weight}}, 1);
    ++Layout.NumCounters;
    return Layout.Functions.back().NumCounters++;
  }

private:
  struct Part {
    CountedFunction *In;
    unsigned Block;
    int64_t Weight;
  };
  llvm::SmallVector<Part, 1> Parts;
};

/// A module whose counters are being chosen.
struct Counters {
  std::deque<CountedFunction> Functions;
  /// The absolute paths of the files whose lines count, by number.
  std::map<unsigned, std::string> Files;
  /// A function's name in a profile, from its symbol.
  llvm::function_ref<std::string(llvm::StringRef)> NameOf;
  bool WholeProgram = false;
  /// As in InstrumentOptions.
  llvm::function_ref<bool(llvm::StringRef, unsigned)> IsAlwaysInlined;
  CounterLayout Layout;

  void startFunction(std::string Name, uint64_t Hash) {
    Layout.Functions.push_back({.Name = std::move(Name),
                                .Hash = Hash,
                                .FirstCounter = Layout.NumCounters});
  }
  bool counts(const Position &At) const {
    return At.Line != 0 && Files.contains(At.File);
  }
};

/// Adds counters for line, function and branch coverage of unoptimized code.
/// Returns their mapping as profile/Mappings.h holds it, or nothing if no line
/// counts.
llvm::Expected<std::string> countCoverage(const Module &M, Counters &Counted,
                                          bool IsFromClang);

/// Adds the counters of profile/Sources.h. With \p Lines, each function has its
/// entries and its lines' counts under its own name too.
void countSites(const Module &M, Counters &Counted, bool Lines, bool Branches);

} // namespace warpheat::ptx

#endif
