// What ran, by source file. Template instantiations, source files that include
// one header, and GPU architectures are added up. Host and device are not,
// since each may compile other arms of the same function.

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
struct Place {
  unsigned Line = 0;
  unsigned Column = 0;

  auto operator<=>(const Place &) const = default;
};

/// End is just past it.
struct Span {
  Place Start;
  Place End;
  /// Tells apart the pieces of a macro, which are all where it is used.
  unsigned Piece = 0;

  auto operator<=>(const Span &) const = default;
};

using LineCounts = std::map<unsigned, uint64_t>;

/// Returns the entries of a map by Span that start on a line.
auto startingOn(const auto &BySpan, unsigned Line) {
  return llvm::make_range(BySpan.lower_bound({.Start = {Line, 0}}),
                          BySpan.lower_bound({.Start = {Line + 1, 0}}));
}

struct Instantiation {
  uint64_t Count = 0;
  /// Empty for a function that has no other.
  LineCounts Lines;
};

/// Returns a function's name without its scope, template arguments or
/// parameters.
std::string baseName(const std::string &Symbol);

struct FunctionCoverage {
  /// PTX tells only the line of a function. Then this is its baseName, which
  /// tells it from the others on that line.
  std::string NameOnLine = {};
  uint64_t Count = 0;
  unsigned LastLine = 0;
  /// False if this side has no use for it, so that only its extent is known.
  bool IsCompiled = false;
  bool IsKernel = false;
  /// By mangled name; never empty.
  std::map<std::string, Instantiation> Instantiations;

  const std::string &name() const { return Instantiations.begin()->first; }
};

/// How often it was true, and false. A way that a constant rules out has no
/// count.
using BranchWays = std::array<std::optional<uint64_t>, 2>;

struct CoveredShare {
  uint64_t Covered = 0;
  uint64_t Total = 0;

  void add(bool Ran) {
    Covered += Ran;
    ++Total;
  }
  /// All of nothing counts as all.
  double share() const {
    return Total == 0
               ? 1
               : static_cast<double>(Covered) / static_cast<double>(Total);
  }
  /// Such as "66.6%": rounded down, so that only all is 100%.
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
  std::map<Place, FunctionCoverage> Functions;
  std::map<Span, BranchWays> Branches;
  /// For each condition of a decision, whether it was shown to decide it by
  /// itself. A constant has no answer.
  std::map<Span, std::vector<std::optional<bool>>> Decisions;

  void addFunction(Place Start, const FunctionCoverage &Added);
  void addBranch(Span Condition, const BranchWays &Added);
  void addDecision(Span Whole, llvm::ArrayRef<std::optional<bool>> Added);
  void add(const CodeCounts &Other);
  Summary summary() const;
};

constexpr char SourceMissing[] = "is missing";
constexpr char SourceChanged[] = "has changed since the build";
constexpr char NoHostCounts[] =
    "no process saved its counts; that takes a normal exit";

struct FileCoverage {
  CodeCounts Host;
  CodeCounts Device;
  /// Of the device's branches that ran, if that was measured.
  std::map<Place, Divergence> Warps;
  /// Why its text cannot be shown with these counts; or empty.
  std::string Stale;

  CodeCounts together() const;
};

struct CoverageReport {
  /// By absolute path.
  std::map<std::string, FileCoverage> Files;
  /// The files with code that the figures lack.
  std::set<LeftOutFile> LeftOut;
  /// Such as "sm_90, run on a GPU".
  std::string Device;
  /// The first so many were measured.
  size_t NumMeasures = Conditions;

  llvm::ArrayRef<llvm::StringLiteral> measures() const {
    return llvm::ArrayRef(MeasureNames).take_front(NumMeasures);
  }
  /// Of host and device together.
  Summary summary() const;
  Summary summaryOf(CodeCounts FileCoverage::*Side) const;

  struct Kernel {
    llvm::StringRef Path;
    unsigned Line;
    llvm::StringRef Symbol;
  };
  /// A template is among them only if none of its instantiations was launched.
  std::vector<Kernel> kernelsNeverLaunched() const;

  struct DivergentBranch {
    llvm::StringRef Path;
    Place Where;
    Divergence Warps;
  };
  /// Those that split most warps first.
  std::vector<DivergentBranch> mostDivergent(size_t Most) const;
  /// Makes one file of those that are the same through links.
  void mergeLinkedFiles();
  void nameStaleSources() const;
};

} // namespace warpheat

#endif
