// Execution counts by source file. Counts are summed over template
// instantiations, source files that include the same header, and GPU
// architectures. Host and device are kept separate, since each may compile
// different arms of the same function.

#ifndef WARPHEAT_REPORT_COVERAGE_COVERAGE_H
#define WARPHEAT_REPORT_COVERAGE_COVERAGE_H

#include "profile/Sources.h"
#include "support/LeftOut.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace warpheat {

/// Lines and columns count from 1, and columns are bytes.
struct LineColumn {
  unsigned Line = 0;
  unsigned Column = 0;

  auto operator<=>(const LineColumn &) const = default;
};

/// A range of source text, which excludes End.
struct Span {
  LineColumn Start;
  LineColumn End;
  /// Distinguishes the regions of a macro expansion, which all have the range
  /// of the macro's use.
  unsigned Piece = 0;

  auto operator<=>(const Span &) const = default;
};

using LineCounts = std::map<unsigned, uint64_t>;

/// Returns the entries that start on \p Line, from a map whose keys are Spans.
auto startingOn(const auto &BySpan, unsigned Line) {
  return llvm::make_range(BySpan.lower_bound({.Start = {Line, 0}}),
                          BySpan.lower_bound({.Start = {Line + 1, 0}}));
}

struct Instantiation {
  uint64_t Count = 0;
  /// This is empty if the function has only one instantiation.
  LineCounts Lines;
};

/// Returns a function's name without its scope, template arguments or
/// parameters.
std::string baseName(const std::string &Symbol);

struct FunctionCoverage {
  /// PTX gives a function's line but no column. For such a function this is the
  /// baseName, which distinguishes it from others on the same line.
  std::string NameOnLine = {};
  uint64_t Count = 0;
  unsigned LastLine = 0;
  /// False if this side never uses the function, so that only its extent is
  /// known.
  bool IsCompiled = false;
  bool IsKernel = false;
  /// The keys are mangled names. There is at least one entry.
  std::map<std::string, Instantiation> Instantiations;

  const std::string &name() const { return Instantiations.begin()->first; }
};

/// How often a condition was true, and how often false. An outcome that a
/// constant rules out has no count.
using BranchCounts = std::array<std::optional<uint64_t>, 2>;

struct CoveredShare {
  uint64_t Covered = 0;
  uint64_t Total = 0;

  void add(bool Ran) {
    Covered += Ran;
    ++Total;
  }
  /// Returns 1 if there is nothing to cover.
  double share() const {
    return Total == 0
               ? 1
               : static_cast<double>(Covered) / static_cast<double>(Total);
  }
  /// Returns text such as "66.6%". It rounds down, so that only full coverage
  /// shows as 100%.
  std::string percent() const;
};

enum Measure : uint8_t { Lines, Regions, Functions, Branches, Conditions };
constexpr std::array<llvm::StringLiteral, 5> MeasureNames = {
    "Lines", "Regions", "Functions", "Branches", "MC/DC"};

struct Summary : std::array<CoveredShare, MeasureNames.size()> {
  void add(const Summary &Other);
};

struct CodeCounts {
  LineCounts Lines;
  std::map<Span, uint64_t> Regions;
  std::map<LineColumn, FunctionCoverage> Functions;
  std::map<Span, BranchCounts> Branches;
  /// MC/DC results: whether each condition of a decision was shown to decide it
  /// independently. A constant condition has no value.
  std::map<Span, std::vector<std::optional<bool>>> Decisions;

  void addFunction(LineColumn Start, const FunctionCoverage &Added);
  void addBranch(Span Condition, const BranchCounts &Added);
  void addDecision(Span Decision, llvm::ArrayRef<std::optional<bool>> Added);
  void add(const CodeCounts &Other);
  Summary summary() const;
};

constexpr char SourceMissing[] = "is missing";
constexpr char SourceChanged[] = "has changed since the build";
constexpr char NoHostCounts[] =
    "no process saved its counts, which requires a normal exit";

struct FileCoverage {
  CodeCounts Host;
  CodeCounts Device;
  /// The divergence of each device branch that ran, if it was measured.
  std::map<LineColumn, Divergence> Warps;
  /// Why the source cannot be shown with these counts, or empty if it can.
  std::string Stale;

  CodeCounts together() const;
};

struct CoverageReport {
  /// The keys are absolute paths.
  std::map<std::string, FileCoverage> Files;
  /// The files whose code is missing from the figures.
  std::set<LeftOutFile> LeftOut;
  /// A description such as "sm_90, run on a GPU".
  std::string Device;
  /// How many of MeasureNames, from the first, were measured.
  size_t NumMeasures = Conditions;

  llvm::ArrayRef<llvm::StringLiteral> measures() const {
    return llvm::ArrayRef(MeasureNames).take_front(NumMeasures);
  }
  /// Returns the summary of host and device together.
  Summary summary() const;
  Summary summaryOf(CodeCounts FileCoverage::*Side) const;

  struct Kernel {
    llvm::StringRef Path;
    unsigned Line;
    llvm::StringRef Symbol;
  };
  /// A template is included only if none of its instantiations was launched.
  std::vector<Kernel> kernelsNeverLaunched() const;

  struct DivergentBranch {
    llvm::StringRef Path;
    LineColumn Where;
    Divergence Warps;
  };
  /// Returns up to \p Limit branches, starting with the one that diverged most
  /// often.
  std::vector<DivergentBranch> mostDivergent(size_t Limit) const;
  /// Merges the entries whose paths lead to the same file through links.
  void mergeLinkedFiles();
  void warnOfStaleSources() const;
};

} // namespace warpheat

#endif
