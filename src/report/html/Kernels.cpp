#include "report/html/Kernels.h"

#include "report/Decisions.h"
#include "report/Markup.h"
#include "report/Table.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static void printAsText(raw_ostream &Out,
                        function_ref<void(raw_ostream &)> Print) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Print(Stream);
  Out << "<pre>" << escaped(StringRef(Text).trim('\n')) << "</pre>";
}

static void printBar(raw_ostream &Out, StringRef When, uint64_t Nanoseconds,
                     uint64_t Longest) {
  Out << formatv(
      R"(<div class={0}><span style="--share:{1:F3}"></span>)"
      "{2} <small>{0}</small></div>",
      When, static_cast<double>(Nanoseconds) / static_cast<double>(Longest),
      formatTime(Nanoseconds));
}

static void printTuned(raw_ostream &Out, const Tuning &Tuned,
                       const Profile &Contents) {
  const LaunchFacts &Facts = launchFacts(Contents);
  Out << "<h2>Kernels on " << escaped(Tuned.Gpu) << "</h2><p>"
      << escaped(Tuned.Reason)
      << "</p><table class=kernels><thead><tr><th>Kernel<th>Launches"
         "<th>Time<th>Speedup<th>Changes\n";
  uint64_t Longest = 1;
  for (const KernelResult &Kernel : Tuned.Kernels)
    Longest = std::max({Longest, Kernel.BeforeNs, Kernel.AfterNs});
  for (const KernelResult &Kernel : kernelsByTime(Tuned)) {
    Out << formatv(R"(<tbody><tr><td title="{0}">{1}<td>{2}<td>)",
                   escaped(demangle(Kernel.Name)),
                   escaped(formatFunction(Kernel.Name, Kernel.Line)),
                   formatCount(Kernel.Launches));
    printBar(Out, "before", Kernel.BeforeNs, Longest);
    printBar(Out, "after", Kernel.AfterNs, Longest);
    Out << "<td><b>" << formatSpeedup(Kernel.BeforeNs, Kernel.AfterNs)
        << "</b><td>" << escaped(describeChanges(Tuned, Kernel))
        << "<tr><td colspan=5><details><summary>Launch facts and candidates"
           "</summary>";
    printAsText(Out, [&](raw_ostream &Text) {
      if (const auto Entry = Facts.find(Kernel.Name); Entry != Facts.end())
        printLaunchFacts(Text, {*Entry}, Contents);
      if (!Kernel.Verdicts.empty())
        printVerdicts(Text, Kernel);
    });
    Out << "</details>\n";
  }
  Out << "</table>\n";
}

void printKernels(raw_ostream &Out, const Profile &Contents) {
  const LaunchFacts &Facts = launchFacts(Contents);
  bool IsTuned = false;
  for (const TargetProfile &Target : make_second_range(Contents)) {
    if (Target.Tuned)
      printTuned(Out, *Target.Tuned, Contents);
    IsTuned |= Target.Tuned.has_value();
  }
  if (IsTuned || Facts.empty())
    return;
  Out << "<h2>Kernels</h2><p>Not timed; <code>warpheat optimize</code> does "
         "that, on a GPU.</p>";
  printAsText(
      Out, [&](raw_ostream &Text) { printLaunchFacts(Text, Facts, Contents); });
}

} // namespace warpheat
