// What a module counts. Each counter is a sum of blocks' counts, or one of a
// branch's votes; Plan.h finds a cheap way to get them all.

#ifndef WARPHEAT_PTX_COUNTERS_H
#define WARPHEAT_PTX_COUNTERS_H

#include "counting/Event.h"
#include "profile/CounterLayout.h"
#include "ptx/Instrument.h"
#include "ptx/SourceMap.h"

namespace warpheat::ptx {

struct InstrumentedFunction {
  InstrumentedFunction(const Module &M, Blocks FunctionBlocks, bool Optimized)
      : Code(std::move(FunctionBlocks)), Source(M, Code, Optimized),
        Worth(Code.size()) {}

  const Blocks Code;
  const SourceMap Source;
  /// For each block, what the counters gain when a thread enters it.
  std::vector<Weights> Worth;
  /// Maps a block to the first of the counters that measure its jump's
  /// divergence.
  std::map<unsigned, unsigned> Votes;
};

/// A weighted sum of block counts, which can become a counter.
class BlockSum {
public:
  BlockSum() = default;
  BlockSum(InstrumentedFunction &Function, llvm::ArrayRef<unsigned> Blocks) {
    add(Function, Blocks);
  }

  void add(InstrumentedFunction &Function, llvm::ArrayRef<unsigned> Blocks) {
    for (const unsigned Block : Blocks)
      Parts.push_back({&Function, Block, 1});
  }
  void add(InstrumentedFunction &Function, const Weights &Blocks) {
    for (const auto [Block, Weight] : Blocks)
      Parts.push_back({&Function, Block, Weight});
  }
  /// Makes this sum the next counter of the layout's last function, and returns
  /// its index in that function.
  unsigned appendTo(CounterLayout &Layout) const {
    for (const auto [Function, Block, Weight] : Parts)
      addWeights(Function->Worth[Block], {{Layout.NumCounters, Weight}}, 1);
    ++Layout.NumCounters;
    return Layout.Functions.back().NumCounters++;
  }

private:
  struct Part {
    InstrumentedFunction *Function;
    unsigned Block;
    int64_t Weight;
  };
  llvm::SmallVector<Part, 1> Parts;
};

/// A module whose counters are being chosen.
struct ModuleCounters {
  std::deque<InstrumentedFunction> Functions;
  /// The absolute paths of the files to instrument, by their .file numbers.
  std::map<unsigned, std::string> Files;
  /// Returns a function's name in a profile, given its symbol.
  llvm::function_ref<std::string(llvm::StringRef)> NameOf;
  bool WholeProgram = false;
  /// See InstrumentOptions::IsAlwaysInlined.
  llvm::function_ref<bool(llvm::StringRef, unsigned)> IsAlwaysInlined;
  CounterLayout Layout;

  void startFunction(std::string Name, uint64_t Hash) {
    Layout.Functions.push_back({.Name = std::move(Name),
                                .Hash = Hash,
                                .FirstCounter = Layout.NumCounters});
  }
  /// Returns true if \p At is on a line that is to be instrumented.
  bool includes(const Position &At) const {
    return At.Line != 0 && Files.contains(At.File);
  }
};

/// Adds counters for line, function and branch coverage. Returns their mapping
/// in the form of profile/Mappings.h, or an empty string if no line is
/// instrumented.
llvm::Expected<std::string>
countCoverage(const Module &M, ModuleCounters &Counters, CodeForm Code);

/// Adds a counter for each statement of the Python functions in the module.
void countMarkers(ModuleCounters &Counters);

/// Adds the counters for heat and divergence that profile/Sources.h describes.
/// With \p Lines, each function also gets a record under its own name, with its
/// entry count and line counts.
void countSites(const Module &M, ModuleCounters &Counters, bool Lines,
                bool Branches);

} // namespace warpheat::ptx

#endif
