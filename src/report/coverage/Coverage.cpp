#include "report/coverage/Coverage.h"

#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat {

std::string CoveredShare::percent() const {
  const uint64_t Thousandths = Total == 0 ? 1000 : Covered * 1000 / Total;
  return formatv("{0}.{1}%", Thousandths / 10, Thousandths % 10);
}

void Summary::add(const Summary &Other) {
  for (auto [Sum, Added] : zip_equal(*this, Other)) {
    Sum.Covered += Added.Covered;
    Sum.Total += Added.Total;
  }
}

template <typename Key>
static void addCounts(std::map<Key, uint64_t> &Sum,
                      const std::map<Key, uint64_t> &Added) {
  for (const auto &[Where, Count] : Added)
    Sum[Where] += Count;
}

std::string baseName(const std::string &Symbol) {
  ItaniumPartialDemangler Name;
  if (Name.partialDemangle(Symbol.c_str()) || !Name.isFunction())
    return Symbol;
  const std::unique_ptr<char, decltype(&std::free)> Base(
      Name.getFunctionBaseName(nullptr, nullptr), std::free);
  return Base.get();
}

/// Returns the position of the function \p Name on \p Line, or an unused
/// position on that line if there is no such function.
static LineColumn positionOnLine(const CodeCounts &Code, unsigned Line,
                                 StringRef Name) {
  LineColumn Free = {Line, 1};
  for (auto Other = Code.Functions.lower_bound(Free);
       Other != Code.Functions.end() && Other->first.Line == Line; ++Other) {
    if (Other->second.NameOnLine == Name)
      return Other->first;
    Free.Column += Other->first == Free ? 1 : 0;
  }
  return Free;
}

void CodeCounts::addFunction(LineColumn Start, const FunctionCoverage &Added) {
  if (!Added.NameOnLine.empty())
    Start = positionOnLine(*this, Start.Line, Added.NameOnLine);
  FunctionCoverage &Sum = Functions[Start];
  Sum.NameOnLine = Added.NameOnLine;
  Sum.Count += Added.Count;
  Sum.LastLine = std::max(Sum.LastLine, Added.LastLine);
  Sum.IsCompiled |= Added.IsCompiled;
  Sum.IsKernel |= Added.IsKernel;
  for (const auto &[Name, Instance] : Added.Instantiations) {
    Sum.Instantiations[Name].Count += Instance.Count;
    addCounts(Sum.Instantiations[Name].Lines, Instance.Lines);
  }
}

void CodeCounts::addBranch(Span Condition, const BranchCounts &Added) {
  if (!Added[0] && !Added[1])
    return;
  for (auto [Sum, Count] : zip_equal(Branches[Condition], Added))
    if (Count)
      Sum = Sum.value_or(0) + *Count;
}

void CodeCounts::addDecision(Span Decision,
                             ArrayRef<std::optional<bool>> Added) {
  std::vector<std::optional<bool>> &Sum = Decisions[Decision];
  Sum.resize(std::max(Sum.size(), Added.size()));
  for (auto [IsCovered, Merged] : zip(Added, Sum))
    if (IsCovered)
      Merged = Merged.value_or(false) || *IsCovered;
}

void CodeCounts::add(const CodeCounts &Other) {
  addCounts(Lines, Other.Lines);
  addCounts(Regions, Other.Regions);
  for (const auto &[Start, Function] : Other.Functions)
    addFunction(Start, Function);
  for (const auto &[Condition, Counts] : Other.Branches)
    addBranch(Condition, Counts);
  for (const auto &[Decision, Covered] : Other.Decisions)
    addDecision(Decision, Covered);
}

Summary CodeCounts::summary() const {
  Summary Sum;
  for (const uint64_t Count : make_second_range(Lines))
    Sum[Measure::Lines].add(Count != 0);
  for (const uint64_t Count : make_second_range(Regions))
    Sum[Measure::Regions].add(Count != 0);
  for (const FunctionCoverage &Function : make_second_range(Functions))
    Sum[Measure::Functions].add(Function.Count != 0);
  for (const BranchCounts &Counts : make_second_range(Branches))
    for (const std::optional<uint64_t> Count : Counts)
      if (Count)
        Sum[Measure::Branches].add(*Count != 0);
  for (const auto &Decision : make_second_range(Decisions))
    for (const std::optional<bool> IsCovered : Decision)
      if (IsCovered)
        Sum[Conditions].add(*IsCovered);
  return Sum;
}

CodeCounts FileCoverage::together() const {
  CodeCounts Sum = Host;
  Sum.add(Device);
  return Sum;
}

Summary CoverageReport::summary() const {
  Summary Sum;
  for (const FileCoverage &File : make_second_range(Files))
    Sum.add(File.together().summary());
  return Sum;
}

Summary CoverageReport::summaryOf(CodeCounts FileCoverage::*Side) const {
  Summary Sum;
  for (const FileCoverage &File : make_second_range(Files))
    Sum.add((File.*Side).summary());
  return Sum;
}

std::vector<CoverageReport::Kernel>
CoverageReport::kernelsNeverLaunched() const {
  std::vector<Kernel> Kernels;
  for (const auto &[Path, File] : Files)
    for (const auto &[Start, Function] : File.Device.Functions)
      if (Function.IsKernel && Function.Count == 0)
        Kernels.push_back({Path, Start.Line, Function.name()});
  return Kernels;
}

std::vector<CoverageReport::DivergentBranch>
CoverageReport::mostDivergent(size_t Limit) const {
  std::vector<DivergentBranch> Divergent;
  for (const auto &[Path, File] : Files)
    for (const auto &[Where, Warps] : File.Warps)
      if (Warps.Splits != 0)
        Divergent.push_back({Path, Where, Warps});
  sort(Divergent, [](const DivergentBranch &A, const DivergentBranch &B) {
    return std::tie(B.Warps.Splits, A.Path, A.Where) <
           std::tie(A.Warps.Splits, B.Path, B.Where);
  });
  Divergent.resize(std::min(Divergent.size(), Limit));
  return Divergent;
}

void CoverageReport::mergeLinkedFiles() {
  std::map<sys::fs::UniqueID, std::vector<std::string>> Aliases;
  for (const std::string &Path : make_first_range(Files))
    if (sys::fs::UniqueID Id; !sys::fs::getUniqueID(Path, Id))
      Aliases[Id].push_back(Path);
  for (std::vector<std::string> &Paths : make_second_range(Aliases)) {
    // Prefer the path without links, since that is the one in the repository.
    partition(Paths, [](const std::string &Path) {
      SmallString<128> Real;
      return !sys::fs::real_path(Path, Real) && Real == Path;
    });
    FileCoverage &Sum = Files.at(Paths.front());
    for (const std::string &Path : drop_begin(Paths)) {
      const FileCoverage Added = std::move(Files.extract(Path).mapped());
      Sum.Host.add(Added.Host);
      Sum.Device.add(Added.Device);
      for (const auto &[Where, Warps] : Added.Warps)
        Sum.Warps[Where].add(Warps);
    }
  }
}

void CoverageReport::warnOfStaleSources() const {
  for (const auto &[Path, File] : Files)
    if (!File.Stale.empty())
      say("{0} {1}; its counts refer to the version that was compiled",
          shortPath(Path), File.Stale);
}

} // namespace warpheat
