#include "launcher/nvcc/Depfile.h"

#include "launcher/nvcc/Preprocessed.h"
#include "support/Files.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace warpheat {

using Paths =
    SetVector<std::string, std::vector<std::string>, std::set<std::string>>;

static std::string escapedForMake(StringRef Path) {
  std::string Text;
  for (const char Letter : Path) {
    if (Letter == ' ' || Letter == '#')
      Text += '\\';
    else if (Letter == '$')
      Text += '$';
    Text += Letter;
  }
  return Text;
}

static std::string ruleTarget(const NvccOptions &Options, StringRef Source) {
  if (std::string Target = Options.valueOf("-MT", "--dependency-target-name");
      !Target.empty())
    return Target;
  const std::string Output = Options.valueOf("-o", "--output-file");
  return escapedForMake(
      Output.empty() ? joinPath(Options.valueOf("-odir", "--output-directory"),
                                sys::path::stem(Source) + ".o")
                     : Output);
}

Error writeDepfile(const NvccStep &Dependencies, const DryRun &Run,
                   const NvccOptions &Options, ArrayRef<std::string> Added) {
  const bool ListsSystem =
      !Options.has("-MMD", "--generate-nonsystem-dependencies-with-compile");
  Paths Files;
  for (const NvccStep &Earlier :
       ArrayRef(Run.Steps).take_front(&Dependencies - Run.Steps.data())) {
    if (Earlier.Action == NvccStep::Dependencies)
      Files.clear();
    if (Earlier.Action != NvccStep::Preprocess)
      continue;
    Expected<std::string> Text = readFile(Earlier.output());
    if (!Text)
      return Text.takeError();
    if (!Files.empty() && Files.front() != Earlier.input())
      Files.clear();
    Files.insert(Earlier.input().str());
    for (const IncludedFile &File : includedFiles(*Text))
      if (ListsSystem || !File.IsSystem)
        Files.insert(File.Path);
  }
  Files.insert_range(Added);

  std::string Rule = ruleTarget(Options, Files.empty() ? "" : Files[0]) + " :";
  std::string EmptyRules;
  for (const std::string &Path : Files) {
    const bool IsSource = Path == Files.front();
    Rule += (IsSource ? " " : " \\\n    ") + escapedForMake(Path);
    if (!IsSource && Options.has("-MP", "--generate-dependency-targets"))
      EmptyRules += "\n" + escapedForMake(Path) + ":\n";
  }
  return writeFile(Dependencies.output(), Rule + "\n" + EmptyRules);
}

} // namespace warpheat
