#include "report/Show.h"

#include "profile/Counts.h"
#include "report/Decisions.h"
#include "report/Table.h"
#include "report/coverage/Formats.h"
#include "report/coverage/Heat.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

namespace {

struct FunctionCounts {
  std::string Name;
  uint64_t Hash = 0;
  std::vector<uint64_t> Counters;
  uint64_t Sum = 0;
};

struct TargetCounts {
  bool FromFrontEnd = false;
  /// Hottest first.
  std::vector<FunctionCounts> Functions;
};

} // namespace

static Expected<TargetCounts> readTarget(StringRef Path, StringRef Bytes) {
  TargetCounts Target;
  Expected<Counts> Read =
      readCounts(Path, Bytes, [&](NamedInstrProfRecord &Record) {
        uint64_t Sum = 0;
        for (const uint64_t Count : Record.Counts)
          Sum = SaturatingAdd(Sum, Count);
        Target.Functions.push_back({validUtf8(Record.Name), Record.Hash,
                                    std::move(Record.Counts), Sum});
      });
  if (!Read)
    return Read.takeError();
  Target.FromFrontEnd = Read->fromFrontEnd();
  sort(Target.Functions, [](const FunctionCounts &A, const FunctionCounts &B) {
    return std::tie(B.Sum, A.Name, A.Hash) < std::tie(A.Sum, B.Name, B.Hash);
  });
  return Target;
}

static void printHotFunctions(raw_ostream &Out,
                              ArrayRef<FunctionCounts> Functions,
                              const Profile &Contents) {
  double Total = 0;
  for (const FunctionCounts &Function : Functions)
    Total += static_cast<double>(Function.Sum);

  std::vector<Row> Rows = {
      {"Function", "Share", "Sum of counts", "Largest count"}};
  for (const FunctionCounts &Function : Functions.take_front(RowsShown))
    Rows.push_back(
        {formatFunction(Function.Name,
                        lambdaLine(Contents, symbolOf(Function.Name))),
         formatv("{0:P1}", static_cast<double>(Function.Sum) / Total),
         formatCount(Function.Sum),
         formatCount(*max_element(Function.Counters))});
  printTable(Out, "lrrr", Rows);
}

Error printProfile(raw_ostream &Out, StringRef Folder,
                   const Profile &Contents) {
  std::vector<std::string> Targets = deviceTargets(Contents);
  if (Targets.empty())
    Out << "No counts for device code.\n";
  if (Contents.contains(HostTarget))
    Targets.emplace_back(HostTarget);

  for (ListSeparator BlankLine("\n"); const std::string &Target : Targets) {
    const TargetProfile &ForTarget = Contents.at(Target);
    Expected<TargetCounts> Read =
        readTarget(countsPath(Folder, Target), ForTarget.Counts);
    if (!Read)
      return Read.takeError();
    if (Read->Functions.empty()) {
      if (ForTarget.Tuned)
        printTuning(Out << BlankLine, *ForTarget.Tuned);
      continue;
    }

    const ArrayRef<FunctionCounts> Ran =
        ArrayRef(Read->Functions)
            .take_while([](const FunctionCounts &Function) {
              return Function.Sum != 0;
            });
    Out << BlankLine
        << formatv("{0}: {1} of {2} functions ran ({3} counters)\n",
                   Target == HostTarget ? "host" : Target, Ran.size(),
                   Read->Functions.size(),
                   Read->FromFrontEnd ? "front-end" : "IR");
    if (!Ran.empty())
      printHotFunctions(Out, Ran, Contents);
    if (ForTarget.Tuned)
      printTuning(Out, *ForTarget.Tuned);
    else if (Target != HostTarget)
      Out << "Not tuned: -fprofile-use will apply branch weights, whose effect "
             "has not been measured.\n";
  }
  printDivergence(Out, heatOf(Contents));
  printLaunchFacts(Out, launchFacts(Contents), Contents);
  return Error::success();
}

Error printProfileAsJson(raw_ostream &Out, StringRef Folder,
                         const Profile &Contents) {
  json::Object Targets;
  for (const auto &[Target, ForTarget] : Contents) {
    Expected<TargetCounts> Read =
        readTarget(countsPath(Folder, Target), ForTarget.Counts);
    if (!Read)
      return Read.takeError();
    json::Array Functions;
    for (const FunctionCounts &Function : Read->Functions)
      Functions.push_back(
          json::Object{{"name", Function.Name},
                       {"hash", formatv("{0:x}", Function.Hash)},
                       {"counts", Function.Counters}});
    Targets[Target] =
        json::Object{{"counters", Read->FromFrontEnd ? "front-end" : "ir"},
                     {"functions", std::move(Functions)},
                     {"sources", asJson(ForTarget.BySource)},
                     {"tuning", ForTarget.Tuned}};
  }
  Out << formatv("{0:2}\n", json::Value(json::Object{
                                {"targets", std::move(Targets)},
                                {"launches", asJson(launchFacts(Contents))}}));
  return Error::success();
}

} // namespace warpheat
