#include "launcher/gcov/GccSteps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

bool GccStep::isCompiler() const {
  return is_contained({"cc1", "cc1plus"}, sys::path::filename(Words.front()));
}

/// The source is the last file before the options that name the outputs.
StringRef GccStep::source() const {
  const auto InputWords = ArrayRef(Words).drop_front().take_until(
      [](StringRef Word) { return Word == "-dumpdir" || Word == "-dumpbase"; });
  for (const StringRef Word : reverse(InputWords))
    if (Word == "-" || sys::fs::exists(Word))
      return sys::fs::is_regular_file(Word) ? Word : "";
  return "";
}

std::string GccStep::outputStem() const {
  // GCC 11 dropped these two options.
  if (has("-auxbase"))
    return valueOf("-auxbase").str();
  if (has("-auxbase-strip"))
    return valueOf("-auxbase-strip").rsplit('.').first.str();
  StringRef Base = valueOf("-dumpbase");
  Base.consume_back(valueOf("-dumpbase-ext"));
  return ((Base.contains('/') ? "" : valueOf("-dumpdir")) + Base).str();
}

/// Removes the first line from \p Text, and returns it. A line break between
/// quotes belongs to the line.
static StringRef consumeLine(StringRef &Text) {
  const bool HasQuotes =
      Text.starts_with(' ') || Text.starts_with("COLLECT_GCC_OPTIONS=");
  size_t End = 0;
  for (char OpenQuote = 0;
       End < Text.size() && (OpenQuote || Text[End] != '\n'); ++End) {
    if (Text[End] == '\\' && OpenQuote != '\'')
      ++End;
    else if (Text[End] == OpenQuote)
      OpenQuote = 0;
    else if (HasQuotes && !OpenQuote && StringRef("\"'").contains(Text[End]))
      OpenQuote = Text[End];
  }
  const StringRef Line = Text.take_front(End);
  Text = Text.substr(End + 1);
  return Line;
}

/// Replaces the pipes between steps with temporary files. With -pipe, a step
/// ends in "-o - |".
static void replacePipes(MutableArrayRef<GccStep> Steps,
                         const ScratchFolder &Scratch) {
  for (size_t I = 0; I + 1 < Steps.size(); ++I) {
    Command &Writer = Steps[I].Words;
    if (Writer.back() != "|")
      continue;
    Writer.pop_back();
    const std::string File = Scratch.file("piped" + Twine(I) + ".s");
    if (const auto Flag = find(Writer, "-o"); Writer.end() - Flag > 1)
      Flag[1] = File;
    else
      append_range(Writer, Command{"-o", File});
    Steps[I + 1].Words.push_back(File);
  }
}

/// Sets GCC_EXEC_PREFIX, which the driver does not list, but which a relocated
/// GCC such as conda's needs. The -iprefix option is that folder, followed by
/// the target and the version.
static void addExecPrefix(MutableArrayRef<GccStep> Steps) {
  for (GccStep &Compiler : Steps)
    if (const StringRef Prefix = Compiler.valueOf("-iprefix").rtrim('/');
        Compiler.isCompiler() && !Prefix.empty())
      Compiler.Variables["GCC_EXEC_PREFIX"] =
          (sys::path::parent_path(sys::path::parent_path(Prefix)) + "/").str();
}

Expected<GccSteps> GccSteps::list(Command Words, const ScratchFolder &Scratch) {
  Words.emplace_back("-###");
  Expected<Logged> Ran = runLogged(
      Words, {.Variables = {{"TMPDIR", Scratch.path()}, {"LC_ALL", "C"}},
              .Input = "",
              .Output = "",
              .Errors = Scratch.file("gcc-steps")});
  if (!Ran)
    return Ran.takeError();
  const Regex Assignment("^[A-Z_]+=");
  GccSteps Listed;
  Environment Variables;
  for (StringRef Text = Ran->Printed; !Text.empty();) {
    StringRef Line = consumeLine(Text);
    if (Line.consume_front("gcc version "))
      std::ignore = Listed.Version.tryParse(Line.split(' ').first);
    else if (Line.consume_front("Target: "))
      Listed.Target = Line;
    else if (Assignment.match(Line))
      Variables[Line.split('=').first.str()] = Line.split('=').second;
    else if (Line.starts_with(' ') && !Line.trim().empty())
      Listed.Steps.push_back({{splitWords(Line)}, Variables});
  }
  if (Ran->Status != 0 || Listed.Version.empty())
    return GccSteps();
  Listed.Driver = Variables["COLLECT_GCC"];
  replacePipes(Listed.Steps, Scratch);
  addExecPrefix(Listed.Steps);
  return Listed;
}

const GccStep *GccSteps::assemblerOf(const GccStep &Compiler) const {
  if (!Compiler.isCompiler() || Compiler.has("-E") ||
      &Compiler == &Steps.back())
    return nullptr;
  const GccStep *Next = std::next(&Compiler);
  return !Next->isCompiler() && Next->has(Compiler.output()) ? Next : nullptr;
}

} // namespace warpheat
