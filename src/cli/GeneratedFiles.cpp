#include "cli/GeneratedFiles.h"

#include "launcher/InterceptProtocol.h"
#include "profile/Json.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace warpheat {
namespace {

/// An entry of `ninja -t compdb`.
struct NinjaEdge {
  std::string Line;
  std::string Output;

  void members(auto &Map) {
    Map("command", Line);
    Map("output", Output);
  }
};

// A vector of those looks for it in this namespace.
using warpheat::fromJSON; // NOLINT(misc-unused-using-decls)

} // namespace

static std::vector<std::string> filesIn(StringRef Folder, StringRef Suffix) {
  return expectedToOptional(findFiles(Folder, Suffix))
      .value_or(std::vector<std::string>());
}

/// Reads what `ninja -t query` prints. Each output's inputs come back on lines
/// of their own, without those that only set the order.
static std::map<std::string, std::string> inputsByOutput(StringRef Printed) {
  std::map<std::string, std::string> Inputs;
  StringRef Output;
  bool ListsInputs = false;
  for (StringRef Line : split(Printed, '\n')) {
    if (Line.consume_front("    ")) {
      Line.consume_front("| ");
      if (ListsInputs && !Line.starts_with("|| "))
        Inputs[Output.str()] += "\n" + Line.str();
    } else if (Line.starts_with("  ")) {
      ListsInputs = Line.starts_with("  input: ");
    } else {
      Output = Line.rtrim(':');
    }
  }
  return Inputs;
}

/// \p Ninja is what recordNinja wrote. A folder that has gone, as a configure
/// step's has, gives no rules.
Error GeneratedFiles::recordRules(StringRef Ninja) const {
  const auto [Program, Rest] = Ninja.split('\n');
  const auto [BuildFile, Tree] = Rest.split('\n');
  auto Ask = [&](StringRef Tool, ArrayRef<std::string> Targets) {
    Command Words = {Program.str(),   "-C", Tree.str(), "-f",
                     BuildFile.str(), "-t", Tool.str()};
    append_range(Words, Targets);
    const std::string Answer = joinPath(Folder, "answer");
    consumeError(run(Words, {.Output = Answer, .Errors = ""}).takeError());
    return expectedToOptional(readFile(Answer)).value_or("");
  };
  const std::vector<NinjaEdge> Edges =
      expectedToOptional(
          parseJsonAs<std::vector<NinjaEdge>>(validUtf8(Ask("compdb", {}))))
          .value_or(std::vector<NinjaEdge>());
  std::vector<std::string> Outputs;
  const std::string Listed = Ask("targets", {"all"});
  for (const StringRef Line : split(Listed, '\n'))
    // Objects are most of a project, and would make the next command too long.
    if (const auto [Output, Rule] = Line.rsplit(": ");
        !Rule.empty() && Rule != "phony" && !Output.ends_with(".o"))
      Outputs.push_back(Output.str());
  std::map<std::string, std::string> Inputs =
      inputsByOutput(Ask("query", Outputs));
  StringMap<StringRef> Lines;
  for (const NinjaEdge &Edge : Edges)
    Lines[Edge.Output] = Edge.Line;

  // A command is listed under its first output, and the others follow that.
  for (auto First = Outputs.begin(); First != Outputs.end(); ++First) {
    const std::string Line = Lines.lookup(*First).str();
    if (Line.empty())
      continue;
    const auto End =
        std::find_if(First + 1, Outputs.end(), [&](const std::string &Next) {
          return Lines.contains(Next) || Inputs[Next] != Inputs[*First];
        });
    const std::string Name =
        utostr(hashOfRule(Tree.str().c_str(), Line.c_str())) + RuleSuffix;
    if (Error Failure = writeFile(joinPath(Folder, Name),
                                  join(First, End, "\t") + Inputs[*First]))
      return Failure;
  }
  return Error::success();
}

Error GeneratedFiles::observe(function_ref<Error(const Environment &)> Build) {
  if (Error Failure = makeFolder(Folder))
    return Failure;
  if (Error Failure = Build({{GeneratedVariable, Folder}}))
    return Failure;
  for (const std::string &Record : filesIn(Folder, NinjaSuffix))
    if (Error Failure =
            recordRules(expectedToOptional(readFile(Record)).value_or("")))
      return Failure;
  return Error::success();
}

Error GeneratedFiles::protect(function_ref<Error(const Environment &)> Build) {
  const std::string Skipping = joinPath(Folder, SkippingName);
  if (Error Failure = writeFile(Skipping, ""))
    return Failure;
  // make expands a variable from its flags anew for each recipe. The text is in
  // a second one, since some makefiles pass their flags through a shell. A long
  // list of objects would not fit in the environment.
  constexpr char FlagsVariable[] = "GNUMAKEFLAGS";
  constexpr char TextVariable[] = "WARPHEAT_DEBUG_RULE_TEXT";
  Error Failure = Build(
      {{GeneratedVariable, Folder},
       {TextVariable, "$@\n$(wordlist 1,200,$?)"},
       {FlagsVariable, sys::Process::GetEnv(FlagsVariable).value_or("") + " " +
                           RuleVariable + "=$${" + TextVariable + "}"}});
  std::ignore = sys::fs::remove(Skipping);
  return Failure;
}

std::vector<std::string> GeneratedFiles::skipped() const {
  std::vector<std::string> Files;
  for (const std::string &Mark : filesIn(Folder, SkippedSuffix))
    Files.push_back(followLinks(Mark));
  sort(Files);
  return Files;
}

} // namespace warpheat
