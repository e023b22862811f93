// A coverage mapping says where code lies only roughly. A function that a side
// never uses, such as the host's copy of an inline __host__ __device__ one, is
// a single region with its comments and disabled arms in it. A #line directive
// can name lines that a file does not have. The source text corrects both.

#include "report/coverage/Trim.h"

#include "report/coverage/Lambdas.h"
#include "report/coverage/Markers.h"
#include "support/Files.h"
#include "support/SourceText.h"

using namespace llvm;

namespace warpheat {

/// Returns a condition's value, if that needs none of the build's macros.
/// \p Condition has no blanks.
static std::optional<bool> evaluate(StringRef Condition, bool IsDevice) {
  const bool IsNegated =
      Condition.consume_front("!") || Condition.consume_front("ndef");
  if (!Condition.consume_front("defined"))
    Condition.consume_front("def");
  Condition = Condition.trim("()");
  if (Condition == "0" || Condition == "1")
    return (Condition == "1") != IsNegated;
  if (Condition == "__CUDA_ARCH__" || Condition == "__HIP_DEVICE_COMPILE__")
    return IsDevice != IsNegated;
  return std::nullopt;
}

/// Removes the arms of conditional directives that may be disabled.
static void trimArms(LineCounts &Lines, unsigned First, unsigned Last,
                     const SourceText &Source, bool IsDevice) {
  struct Group {
    bool IsEnabled = false;
    bool MayBeTaken = false;
  };
  SmallVector<Group> Open;
  for (unsigned Line = First; Line <= Last; ++Line) {
    const std::string DirectiveText = Source.line(Line).only(Syntax::Directive);
    StringRef Directive = DirectiveText;
    const bool Opens = Directive.consume_front("#if");
    if (Opens)
      Open.emplace_back();
    if (Open.empty())
      continue;
    if (Directive == "#endif") {
      Open.pop_back();
    } else if (Opens || Directive == "#else" ||
               Directive.consume_front("#elif")) {
      const std::optional<bool> Holds =
          Directive == "#else" ? true : evaluate(Directive, IsDevice);
      Open.back().IsEnabled = !Open.back().MayBeTaken && Holds == true;
      Open.back().MayBeTaken |= Holds != false;
    }
    if (!all_of(Open, std::mem_fn(&Group::IsEnabled)))
      Lines.erase(Line);
  }
}

static void trimSide(CodeCounts &Code, const SourceText &Source,
                     const Markers &Excluded, bool IsDevice) {
  auto IsDropped = [&](unsigned Line) {
    return Line > Source.numLines() || Excluded.Lines.contains(Line);
  };
  auto IsNoCode = [&](const auto &Entry) {
    return IsDropped(Entry.first) || !Source.line(Entry.first).hasCode();
  };
  std::erase_if(Code.Lines, IsNoCode);
  std::erase_if(Code.Regions, [&](const auto &Entry) {
    return IsDropped(Entry.first.Start.Line);
  });
  auto HasNoBranches = [&](const auto &Entry) {
    const unsigned Line = Entry.first.Start.Line;
    return IsDropped(Line) || Excluded.Branches.contains(Line);
  };
  std::erase_if(Code.Branches, HasNoBranches);
  std::erase_if(Code.Decisions, HasNoBranches);
  std::erase_if(Code.Functions,
                [&](const auto &Entry) { return IsDropped(Entry.first.Line); });
  for (auto &[Start, Function] : Code.Functions) {
    Function.LastLine = std::min(Function.LastLine, Source.numLines());
    if (!Function.IsCompiled)
      trimArms(Code.Lines, Start.Line, Function.LastLine, Source, IsDevice);
    for (Instantiation &Instance : make_second_range(Function.Instantiations))
      std::erase_if(Instance.Lines, IsNoCode);
  }
}

/// Counts that were read while threads ran do not quite add up, so a difference
/// between two may have wrapped around.
static void clampDifferences(CodeCounts &Code) {
  auto Clamp = [](uint64_t &Count) { Count = Count > INT64_MAX ? 0 : Count; };
  for_each(make_second_range(Code.Lines), Clamp);
  for_each(make_second_range(Code.Regions), Clamp);
  for (BranchCounts &Counts : make_second_range(Code.Branches))
    for (std::optional<uint64_t> &Count : Counts)
      if (Count)
        Clamp(*Count);
  for (FunctionCoverage &Function : make_second_range(Code.Functions))
    Clamp(Function.Count);
}

void trimToSources(CoverageReport &Report) {
  for (auto &[Path, File] : Report.Files) {
    clampDifferences(File.Host);
    clampDifferences(File.Device);
    const std::optional<std::string> Text =
        File.Stale.empty() ? expectedToOptional(readFile(Path)) : std::nullopt;
    if (!Text)
      continue;
    const SourceText Source(*Text, Path);
    correctLambdas(File, Source);
    const Markers Excluded = findMarkers(Path, Source, File);
    trimSide(File.Host, Source, Excluded, /*IsDevice=*/false);
    trimSide(File.Device, Source, Excluded, /*IsDevice=*/true);
    std::erase_if(File.Warps, [&](const auto &Entry) {
      return Excluded.Lines.contains(Entry.first.Line);
    });
  }
  std::erase_if(Report.Files, [](const auto &Entry) {
    return Entry.second.Host.Lines.empty() && Entry.second.Device.Lines.empty();
  });
}

} // namespace warpheat
