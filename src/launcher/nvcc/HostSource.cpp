// cudafe++ writes code of its own at the user's lines. A device function keeps
// its signature and gets a dummy body, and a kernel becomes its launch stub:
//
//   # 15 "app.cu"
//   int twice(int x) {int volatile ___ = 1; ::exit(___);}
//   #if 0
//   { return 2 * x; }
//   #endif
//
// gcov would report the dummy as never run, and count a kernel's lines once
// for each launch. So line markers move all such code to a file that does not
// exist, and that GCC is told not to count. A marker may stand between any two
// tokens, so a wrong guess here cannot change the program.

#include "launcher/nvcc/HostSource.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// nvcc names its own code for lambdas in the same way.
static constexpr StringLiteral GeneratedMarker = "# 1 \"nvcc_internal_stub\"";

std::vector<std::string> generatedFiles() {
  return {"(^|/)nvcc_internal_", R"(\.(stub|fatbin)\.c$)"};
}

/// Returns what follows the number in a line marker, such as `"a.h" 3`. That is
/// empty for any other line, and for a marker that stays in its file.
static StringRef fileOfMarker(StringRef Line) {
  if (!Line.consume_front("# "))
    return "";
  const StringRef File = Line.drop_while(isDigit).trim();
  return File.starts_with('"') ? File : "";
}

/// Returns the position of the bracket that matches the closing one at
/// \p Close.
static size_t openingOf(StringRef Text, size_t Close) {
  const char Open = Text[Close] == ')' ? '(' : '{';
  size_t At = Close;
  for (unsigned Depth = 1; Depth != 0 && At != 0;) {
    --At;
    Depth += Text[At] == Text[Close] ? 1 : 0;
    Depth -= Text[At] == Open ? 1 : 0;
  }
  return At;
}

/// Returns the start of the function whose body is at the end of \p Text.
static size_t startOfLastFunction(StringRef Text) {
  size_t At = openingOf(Text, Text.size() - 1);
  for (; At != 0; --At) {
    const char Before = Text[At - 1];
    // A constructor's initializers may have braces, as in `: a{1}, b{2} {`.
    if (Before == ')' ||
        (Before == '}' && Text.substr(At).ltrim().find_first_of(",{") == 0))
      At = openingOf(Text, At - 1) + 1;
    else if (StringRef(";{}").contains(Before))
      break;
  }
  return At;
}

static std::string withoutFileMarkers(StringRef Text) {
  std::string Kept;
  for (const StringRef Line : split(Text, '\n'))
    if (fileOfMarker(Line).empty())
      Kept += (Line + "\n").str();
  return Kept;
}

/// Moves the function at the end of \p Text to the generated file.
static void moveLastFunction(std::string &Text) {
  const StringRef Code = StringRef(Text).rtrim();
  const size_t Start = startOfLastFunction(Code);
  const std::string Function = withoutFileMarkers(Code.substr(Start));
  Text.resize(Start);
  Text += ("\n" + GeneratedMarker + "\n" + Function).str();
}

/// Replaces \p Old wherever it is not in a literal.
static void replaceInCode(std::string &Line, StringRef Old, StringRef New) {
  if (!StringRef(Line).contains(Old))
    return;
  char Quote = 0;
  for (size_t At = 0; At < Line.size(); ++At) {
    if (Quote != 0 && Line[At] == '\\') {
      ++At;
    } else if (Quote != 0) {
      Quote = Line[At] == Quote ? '\0' : Quote;
    } else if (Line[At] == '"' || Line[At] == '\'') {
      Quote = Line[At];
    } else if (StringRef(Line).substr(At).starts_with(Old)) {
      Line.replace(At, Old.size(), New);
    }
  }
}

/// Removes the branches that cudafe++ adds to the user's statements.
static std::string withoutAddedBranches(StringRef Line, bool IsSystem) {
  std::string Edited = Line.str();
  // If this call fails, the launch that follows reports it.
  replaceInCode(Edited, "(__cudaPushCallConfiguration(",
                "(0 & __cudaPushCallConfiguration(");
  // Each use of a managed variable has this test, which the callee repeats.
  replaceInCode(Edited,
                "__nv_inited_managed_rt ? (void)0: __nv_init_managed_rt()",
                "__nv_init_managed_rt()");
  // A function that is inlined before it gets counters has no count of its own.
  if (!IsSystem)
    replaceInCode(Edited, "__attribute((always_inline))", " ");
  return Edited;
}

static std::string withGeneratedCodeMoved(StringRef Source) {
  std::string Text;
  StringRef File;
  unsigned DisabledDepth = 0;
  for (const StringRef Line : split(Source, '\n')) {
    if (Line == "#if 0" || (DisabledDepth != 0 && Line.starts_with("#if"))) {
      // cudafe++ names the file again after the body that it has disabled.
      if (DisabledDepth++ == 0 && StringRef(Text).rtrim().ends_with('}')) {
        moveLastFunction(Text);
        File = "";
      }
    } else if (DisabledDepth != 0) {
      DisabledDepth -= Line.starts_with("#endif") ? 1 : 0;
    } else if (Line.starts_with("static char __nv_inited_managed_rt")) {
      Text += (GeneratedMarker + "\n" + Line + "\n# 1 " + File + "\n").str();
    } else if (const StringRef MarkedFile = fileOfMarker(Line);
               !MarkedFile.empty()) {
      // GCC forgets where a function ends if its file is named again inside it.
      const bool IsSameFile = std::exchange(File, MarkedFile) == MarkedFile;
      Text += ((IsSameFile ? Line.take_front(Line.find(" \"")) : Line) + "\n")
                  .str();
    } else {
      Text += withoutAddedBranches(Line, File.ends_with('3')) + "\n";
    }
  }
  return Text;
}

static Error edit(StringRef Path, std::string (*Change)(StringRef)) {
  Expected<std::string> Text = readFile(Path);
  return Text ? writeFile(Path, Change(*Text)) : Text.takeError();
}

Error separateGeneratedCode(const NvccUnit &Unit) {
  return joinErrors(edit(Unit.HostSource, withGeneratedCodeMoved),
                    edit(Unit.Stub, withoutFileMarkers));
}

} // namespace warpheat
