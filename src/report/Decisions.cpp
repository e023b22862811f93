#include "report/Decisions.h"

#include "profile/BuiltKernels.h"
#include "report/Table.h"
#include "support/Messages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace warpheat {

/// The most losing candidates, or launch classes, to show for one kernel.
static constexpr size_t BestShown = 3;
static constexpr size_t RowsInSummary = 8;

std::string formatSpeedup(uint64_t BeforeNs, uint64_t AfterNs) {
  return formatv("{0:F2}x",
                 static_cast<double>(BeforeNs) / static_cast<double>(AfterNs));
}

/// Returns how the kept variants were checked. A profile from an earlier
/// version may have variants whose results were never compared.
static std::string howChecked(const KernelResult &Kernel) {
  SetVector<StringRef> Checks;
  for (const Verdict &Result : make_second_range(Kernel.Verdicts))
    if (Result.Outcome == Verdict::Kept)
      Checks.insert(Result.Checked.empty() ? StringRef("not checked")
                                           : Result.Checked);
  return join(Checks, "; ");
}

static Row kernelRow(const KernelResult &Kernel, std::string Name,
                     StringRef Changes) {
  return {std::move(Name),
          formatCount(Kernel.Launches),
          formatTime(Kernel.BeforeNs),
          formatTime(Kernel.AfterNs),
          formatSpeedup(Kernel.BeforeNs, Kernel.AfterNs),
          Changes.str(),
          howChecked(Kernel)};
}

std::string describeChanges(const Tuning &Tuned, const KernelResult &Kernel) {
  if (Tuned.BranchWeights)
    return "branch weights";
  if (Kernel.Variants.empty())
    return "kept plain";
  return join(map_range(Kernel.Variants, std::mem_fn(&Candidate::Name)), ", ");
}

static void printLosers(raw_ostream &Out, const KernelResult &Kernel) {
  std::vector<std::pair<double, std::string>> Lost;
  for (const auto &[Name, Result] : Kernel.Verdicts)
    if (Result.Outcome == Verdict::Lost && Result.AfterNs != 0)
      Lost.emplace_back(-Result.speedup(),
                        Name + " " +
                            formatSpeedup(Result.BeforeNs, Result.AfterNs));
  if (Lost.empty())
    return;
  sort(Lost);
  Out << "  lost: "
      << join(make_second_range(ArrayRef(Lost).take_front(BestShown)), ", ");
  if (Lost.size() > BestShown)
    Out << formatv(", and {0} more, down to {1:F2}x", Lost.size() - BestShown,
                   -Lost.back().first);
  Out << '\n';
}

/// Returns one line for each reason why candidates had \p Outcome. A choice is
/// usually declined in every tier for the same reason, so it is named once.
static std::vector<std::string> describeOutcome(const KernelResult &Kernel,
                                                StringRef Outcome,
                                                size_t MaxNames) {
  std::map<StringRef, std::set<StringRef>> ByReason;
  for (const auto &[Name, Result] : Kernel.Verdicts)
    if (const StringRef Choices = StringRef(Name).split('+').second;
        Result.Outcome == Outcome && Result.Reason != NothingToMerge)
      ByReason[Result.Reason].insert(
          Outcome == Verdict::Declined && !Choices.empty() ? Choices : Name);
  std::vector<std::string> Lines;
  for (const auto &[Reason, Names] : ByReason)
    if (Outcome == Verdict::Uncompared)
      Lines.push_back(formatv("{0} {1}, because {2}; pass --check or "
                              "--compare-output to check them by whole runs",
                              counted(Names.size(), "candidate"), Outcome,
                              Reason));
    else
      Lines.push_back(formatv("{0}, because {1}: {2}", Outcome, Reason,
                              Names.size() > MaxNames
                                  ? counted(Names.size(), "candidate")
                                  : join(Names, ", ")));
  return Lines;
}

void printVerdicts(raw_ostream &Out, const KernelResult &Kernel) {
  Out << '\n' << formatFunction(Kernel.Name, Kernel.Line) << ":\n";
  for (const auto &[Name, Result] : Kernel.Verdicts)
    if (Result.Outcome == Verdict::Kept)
      Out << formatv("  kept {0} ({1} alone), for {2}\n", Name,
                     formatSpeedup(Result.BeforeNs, Result.AfterNs),
                     Result.Reason);
  printLosers(Out, Kernel);
  for (const char *Outcome : {Verdict::Uncompared, Verdict::Declined,
                              Verdict::Dropped, Verdict::Untimed})
    for (const std::string &Line : describeOutcome(Kernel, Outcome, SIZE_MAX))
      Out << "  " << Line << '\n';
}

std::vector<KernelResult> kernelsByTime(const Tuning &Tuned) {
  std::vector<KernelResult> Kernels = Tuned.Kernels;
  sort(Kernels, [](const KernelResult &A, const KernelResult &B) {
    return std::tie(B.BeforeNs, A.Name) < std::tie(A.BeforeNs, B.Name);
  });
  return Kernels;
}

static void printWholeRun(raw_ostream &Out, const Tuning &Tuned,
                          uint64_t KernelNs) {
  if (Tuned.RunBeforeNs == 0)
    return;
  Out << formatv("The whole run took {0}, with kernels {1:P0} of that",
                 formatTime(Tuned.RunBeforeNs),
                 static_cast<double>(KernelNs) /
                     static_cast<double>(Tuned.RunBeforeNs));
  if (Tuned.changesBuild())
    Out << formatv(", and now takes {0} ({1}{2})", formatTime(Tuned.RunAfterNs),
                   formatSpeedup(Tuned.RunBeforeNs, Tuned.RunAfterNs),
                   Tuned.RunAfterNs > Tuned.RunBeforeNs
                       ? ", which is within the noise between runs"
                       : "");
  Out << ".\n";
}

/// Names only the variant that is tried first, and only its first choices.
static std::string describeChangesBriefly(const Tuning &Tuned,
                                          const KernelResult &Kernel) {
  constexpr size_t MaxLength = 40;
  if (Kernel.Variants.empty())
    return describeChanges(Tuned, Kernel);
  const StringRef Name = Kernel.Variants.front().Name;
  std::string Changes =
      Name.size() <= MaxLength
          ? Name.str()
          : Name.take_front(MaxLength - 3).rsplit('+').first.str() + "+...";
  if (Kernel.Variants.size() > 1)
    Changes += formatv(", and {0} more", Kernel.Variants.size() - 1);
  return Changes;
}

static void printKernels(raw_ostream &Out, const Tuning &Tuned, bool IsBrief) {
  const std::vector<KernelResult> Kernels = kernelsByTime(Tuned);
  std::vector<Row> Rows = {{"Kernel", "Launches", "Before", "After", "Speedup",
                            "Changes", Tuned.hasVariants() ? "Checked" : ""}};
  KernelResult Total;
  for (const KernelResult &Kernel : Kernels) {
    if (Rows.size() <= (IsBrief ? RowsInSummary : RowsShown))
      Rows.push_back(kernelRow(
          Kernel, formatFunction(Kernel.Name, Kernel.Line),
          (IsBrief ? describeChangesBriefly : describeChanges)(Tuned, Kernel)));
    Total.Launches += Kernel.Launches;
    Total.BeforeNs += Kernel.BeforeNs;
    Total.AfterNs += Kernel.AfterNs;
  }
  if (Kernels.size() > 1)
    Rows.push_back(
        kernelRow(Total, formatv("All {0} kernels", Kernels.size()), ""));

  Out << "Kernel time on " << Tuned.Gpu << ":\n";
  printTable(Out, "lrrrrll", Rows);
  Out << Tuned.Reason << '\n';
  printWholeRun(Out, Tuned, Total.BeforeNs);
}

void printTuning(raw_ostream &Out, const Tuning &Tuned) {
  printKernels(Out, Tuned, /*IsBrief=*/false);
  for (const KernelResult &Kernel : kernelsByTime(Tuned))
    if (!Kernel.Verdicts.empty())
      printVerdicts(Out, Kernel);
}

void printSummary(raw_ostream &Out, const Tuning &Tuned) {
  printKernels(Out, Tuned, /*IsBrief=*/true);
  std::vector<std::string> Lines;
  for (const char *Outcome : {Verdict::Dropped, Verdict::Uncompared})
    for (const KernelResult &Kernel : kernelsByTime(Tuned))
      for (const std::string &Line :
           describeOutcome(Kernel, Outcome, BestShown))
        Lines.push_back(formatFunction(Kernel.Name, Kernel.Line) + ": " + Line);
  for (const std::string &Line : ArrayRef(Lines).take_front(RowsInSummary))
    Out << "  " << Line << '\n';
  if (Lines.size() > RowsInSummary)
    Out << formatv("  and {0} more such lines\n", Lines.size() - RowsInSummary);
}

static std::string describeSizes(const LaunchClass &Class,
                                 ArrayRef<const char *> Names) {
  std::vector<std::string> Sizes;
  for (const char *Name : Names)
    if (const auto Field = Class.Fields.find(Name); Field != Class.Fields.end())
      Sizes.push_back(
          itostr(Field->second.Min) +
          (Field->second.isExact() ? "" : ".." + itostr(Field->second.Max)));
  while (Sizes.size() > 1 && Sizes.back() == "1")
    Sizes.pop_back();
  return join(Sizes, " x ");
}

static std::string describePointer(StringRef Name, const FieldFacts &Facts) {
  const StringRef Argument = Name.split(':').first;
  if (Facts.Max == 0)
    return formatv("{0} null", Argument);
  if (!Facts.Shares.empty())
    return formatv("{0} = {1}", Argument,
                   StringRef(Facts.Shares.front()).split(':').first);
  return formatv("{0} {1}", Argument,
                 Facts.Loose ? "not at the start of a buffer" : "a buffer");
}

static std::string describeArguments(const LaunchClass &Class) {
  std::vector<std::pair<StringRef, std::string>> Parts;
  for (const auto &[Name, Facts] : Class.Fields)
    if (!isShapeField(Name) && !isMemoryField(Name))
      Parts.emplace_back(Name, isPointerField(Name)
                                   ? describePointer(Name, Facts)
                                   : describe(Name, Facts));
  sort(Parts, [](const auto &A, const auto &B) {
    return A.first.compare_numeric(B.first) < 0;
  });
  return join(make_second_range(Parts), ", ");
}

void printLaunchFacts(raw_ostream &Out, const LaunchFacts &Facts,
                      const Profile &Contents) {
  std::vector<std::pair<uint64_t, StringRef>> ByThreads;
  for (const auto &[Kernel, Classes] : Facts)
    ByThreads.emplace_back(
        ~sum_of(map_range(Classes, std::mem_fn(&LaunchClass::Threads))),
        Kernel);
  sort(ByThreads);

  std::vector<Row> Rows = {
      {"Kernel", "Launches", "Grid", "Block", "Arguments"}};
  for (const StringRef Kernel :
       make_second_range(ArrayRef(ByThreads).take_front(RowsShown)))
    for (const LaunchClass &Class :
         ArrayRef(Facts.at(Kernel.str())).take_front(BestShown))
      Rows.push_back({formatFunction(Kernel, lambdaLine(Contents, Kernel)),
                      formatCount(Class.Launches),
                      describeSizes(Class, ArrayRef(ShapeFields).take_front(3)),
                      describeSizes(Class, ArrayRef(ShapeFields).drop_front(3)),
                      describeArguments(Class)});
  if (Rows.size() == 1)
    return;
  Out << "\nLaunch facts:\n";
  printTable(Out, "lrrrl", Rows);
}

} // namespace warpheat
