#include "build/GeneratedFiles.h"

#include "profile/Json.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <filesystem>

using namespace llvm;

namespace warpheat {
namespace {

/// An entry of `ninja -t compdb`.
struct NinjaEdge {
  std::string CommandLine;
  std::string Output;

  void members(auto &Map) {
    Map("command", CommandLine);
    Map("output", Output);
  }
};

// Parsing a vector of NinjaEdge looks fromJSON up in this namespace.
using warpheat::fromJSON; // NOLINT(misc-unused-using-decls)

} // namespace

static std::vector<std::string> filesIn(StringRef Folder, StringRef Suffix) {
  return expectedToOptional(findFiles(Folder, Suffix))
      .value_or(std::vector<std::string>());
}

/// Parses the output of `ninja -t query`. Returns each output's inputs, one on
/// a line, without the order-only ones.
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

/// Asks ninja for its rules, and writes a file for each. \p NinjaRecord is the
/// text that recordNinja wrote. A build folder that no longer exists, such as a
/// configure step's, gives no rules.
Error GeneratedFiles::recordRules(StringRef NinjaRecord) const {
  const auto [Program, Rest] = NinjaRecord.split('\n');
  const auto [BuildFile, Tree] = Rest.split('\n');
  auto RunTool = [&](StringRef Tool, ArrayRef<std::string> Targets) {
    Command Words = {Program.str(),   "-C", Tree.str(), "-f",
                     BuildFile.str(), "-t", Tool.str()};
    append_range(Words, Targets);
    const std::string OutputPath = joinPath(Folder, "answer");
    consumeError(run(Words, {.Output = OutputPath, .Errors = ""}).takeError());
    return expectedToOptional(readFile(OutputPath)).value_or("");
  };
  const std::vector<NinjaEdge> Edges =
      expectedToOptional(
          parseJsonAs<std::vector<NinjaEdge>>(validUtf8(RunTool("compdb", {}))))
          .value_or(std::vector<NinjaEdge>());
  std::vector<std::string> Outputs;
  const std::string TargetList = RunTool("targets", {"all"});
  for (const StringRef Line : split(TargetList, '\n'))
    // Objects are most of a project, and would make the next command too long.
    if (const auto [Output, Rule] = Line.rsplit(": ");
        !Rule.empty() && Rule != "phony" && !Output.ends_with(".o"))
      Outputs.push_back(Output.str());
  std::map<std::string, std::string> Inputs =
      inputsByOutput(RunTool("query", Outputs));
  StringMap<StringRef> Commands;
  for (const NinjaEdge &Edge : Edges)
    Commands[Edge.Output] = Edge.CommandLine;

  // ninja lists a command under its first output, and its other outputs follow.
  for (auto First = Outputs.begin(); First != Outputs.end(); ++First) {
    const std::string Line = Commands.lookup(*First).str();
    if (Line.empty())
      continue;
    const auto End =
        std::find_if(First + 1, Outputs.end(), [&](const std::string &Next) {
          return Commands.contains(Next) || Inputs[Next] != Inputs[*First];
        });
    const std::string Name =
        utostr(hashOf(Tree.str().c_str(), Line.c_str())) + RuleSuffix;
    if (Error Failure = writeFile(joinPath(Folder, Name),
                                  join(First, End, "\t") + Inputs[*First]))
      return Failure;
  }
  return Error::success();
}

void GeneratedFiles::addTo(BuildJob &Job, Environment &Variables) const {
  Job.Intercept.GeneratedFolder = Folder;
  // make expands RuleVariable anew for each recipe. Its definition goes through
  // TextVariable, since some makefiles pass their flags through a shell. Only
  // 200 prerequisites are listed, so that they fit in the environment.
  constexpr char FlagsVariable[] = "GNUMAKEFLAGS";
  constexpr char TextVariable[] = "WARPHEAT_RECIPE_TEXT";
  Variables.insert(
      {{KeptVariable, NothingKept},
       {TextVariable,
        "$(if $(filter /%,$@),,$(CURDIR)/)$@\n$(wordlist 1,200,$?)"},
       {FlagsVariable, sys::Process::GetEnv(FlagsVariable).value_or("") + " " +
                           RuleVariable + "=$${" + TextVariable + "}"}});
}

Error GeneratedFiles::observe(function_ref<Error()> Build) {
  if (Error Failure = makeFolder(Folder))
    return Failure;
  if (const std::string Started = joinPath(Folder, StartedName);
      !sys::fs::exists(Started))
    if (Error Failure = writeFile(Started, ""))
      return Failure;
  if (Error Failure = Build())
    return Failure;
  for (const std::string &Record : filesIn(Folder, NinjaSuffix))
    if (Error Failure =
            recordRules(expectedToOptional(readFile(Record)).value_or("")))
      return Failure;
  return Error::success();
}

/// Returns the targets of the links in \p Folder whose names end in \p Suffix.
static std::set<std::string> linkedFiles(StringRef Folder, StringRef Suffix) {
  std::set<std::string> Files;
  for (const std::string &Link : filesIn(Folder, Suffix))
    Files.insert(normalPath(followLinks(Link)));
  return Files;
}

std::set<std::string> GeneratedFiles::written() const {
  return linkedFiles(Folder, WrittenSuffix);
}

std::vector<LeftOutFile> GeneratedFiles::leftOut() const {
  std::vector<LeftOutFile> Files;
  for (const std::string &File : linkedFiles(Folder, LeftOutSuffix))
    // The libraries of a toolkit are no part of the project.
    if (shortPath(File) != File)
      Files.push_back({File, DeviceSide,
                       "it was linked but not compiled; if the build can make "
                       "it, pass a --clean command that removes it"});
  return Files;
}

void GeneratedFiles::reportLeftOut() {
  for (const LeftOutFile &File : leftOut())
    if (Reported.insert(File.Path).second)
      say("left out the GPU code in {0}, since {1}", shortPath(File.Path),
          File.Reason);
}

bool GeneratedFiles::reportKept() {
  auto Report = [&](StringRef Suffix) {
    const size_t Before = Reported.size();
    for (const std::string &File : linkedFiles(Folder, Suffix))
      if (Reported.insert(File).second)
        say("did not generate {0} again, since it may have been edited",
            shortPath(File));
    return Reported.size() != Before;
  };
  const bool HasSkipped = Report(SkippedSuffix);
  Report(KeptSuffix);
  return HasSkipped;
}

Error GeneratedFiles::protect(function_ref<Error()> Build) {
  const std::string Marking = joinPath(Folder, MarkingName);
  if (Error Failure = writeFile(Marking, ""))
    return Failure;
  Error Failure = Build();
  bool Repeats = reportKept() || HasProtected;
  HasProtected = Repeats;
  // If a rule has several outdated targets, make names only one of them. So the
  // build is repeated until all of them have been touched.
  for (; !Failure && Repeats; Repeats = reportKept())
    Failure = Build();
  std::ignore = sys::fs::remove(Marking);
  return Failure;
}

Error GeneratedFiles::restoreOriginals() {
  for (const std::string &Link : filesIn(Folder, OriginalSuffix)) {
    const std::string Copy = StringRef(Link).rsplit('.').first.str();
    const std::string File = followLinks(Link);
    if (modificationTime(File) == modificationTime(Copy))
      continue;
    if (Error Failure = copyFile(Copy, File))
      return Failure;
    std::error_code Cause;
    std::filesystem::last_write_time(
        File, std::filesystem::last_write_time(Copy, Cause), Cause);
  }
  for (const std::string &Link : filesIn(Folder, SymlinkSuffix)) {
    std::error_code Cause;
    const auto LinkPath = std::filesystem::read_symlink(Link, Cause);
    if (!std::filesystem::is_symlink(LinkPath, Cause) &&
        std::filesystem::is_symlink(Link + SymlinkTextSuffix, Cause)) {
      std::filesystem::remove(LinkPath, Cause);
      std::filesystem::copy_symlink(Link + SymlinkTextSuffix, LinkPath, Cause);
    }
  }
  return Error::success();
}

} // namespace warpheat
