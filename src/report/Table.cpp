#include "report/Table.h"

#include "profile/Counts.h"
#include "support/Messages.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

void printTable(raw_ostream &Out, StringRef Alignments, ArrayRef<Row> Rows) {
  std::vector<size_t> Widths(Alignments.size());
  for (const Row &Cells : Rows)
    for (auto [Width, Cell] : zip_equal(Widths, Cells))
      Width = std::max(Width, Cell.size());

  for (const Row &Cells : Rows) {
    std::string Line;
    for (auto [Alignment, Width, Cell] : zip_equal(Alignments, Widths, Cells))
      raw_string_ostream(Line)
          << "  "
          << (Alignment == 'l' ? left_justify(Cell, Width)
                               : right_justify(Cell, Width));
    Out << StringRef(Line).rtrim() << '\n';
  }
}

std::string formatCount(uint64_t Count) { return formatv("{0:N}", Count); }

std::string formatTime(uint64_t Nanoseconds) {
  const auto Time = static_cast<double>(Nanoseconds);
  if (Time < 1e6)
    return formatv("{0:F2} us", Time / 1e3);
  return Time < 1e9 ? formatv("{0:F2} ms", Time / 1e6)
                    : formatv("{0:F2} s", Time / 1e9);
}

/// Removes the bracketed groups that \p Text ends with, if any.
static StringRef withoutBrackets(StringRef Text, char Opening, char Closing) {
  for (int Depth = 0; Text.ends_with(Closing) || (Depth > 0 && !Text.empty());
       Text = Text.drop_back())
    Depth += int{Text.back() == Closing} - int{Text.back() == Opening};
  return Text;
}

/// Kernels that instantiate one template with different lambdas differ only far
/// into their names. So "each<step(int)::'lambda0'(int)>" becomes "each<step,
/// line 40>". With no line it becomes "each<step, lambda 2>", for the second
/// lambda of its kind in that function.
static std::string nameByLambda(StringRef Name, unsigned Line) {
  const auto [Before, After] = Name.split("::'lambda");
  StringRef Enclosing = Before;
  Enclosing.consume_back(" const");
  Enclosing = withoutBrackets(withoutBrackets(Enclosing, '(', ')'), '<', '>');
  if (After.empty() || !Enclosing.contains('<'))
    return Name.str();
  unsigned Number = 0;
  const bool IsFirst = StringRef(After).consumeInteger(10, Number);
  const unsigned Ordinal = IsFirst ? 1 : Number + 2;
  return formatv("{0}<{1}, {2} {3}>", Name.split('<').first,
                 Enclosing.substr(Enclosing.find_last_of("<: ") + 1),
                 Line != 0 ? "line" : "lambda", Line != 0 ? Line : Ordinal);
}

std::string formatFunction(StringRef Name, unsigned LambdaLine) {
  constexpr size_t MaxWidth = 56;
  std::string Readable = readableName(symbolOf(Name));
  if (LambdaLine != 0 || Readable.size() > MaxWidth)
    Readable = nameByLambda(Readable, LambdaLine);
  // Namespaces are dropped first, since they distinguish kernels less often
  // than template arguments do.
  StringRef Shown = Readable;
  while (Shown.size() > MaxWidth && Shown.split('<').first.contains("::"))
    Shown = Shown.split("::").second;
  return Shown.size() <= MaxWidth
             ? Shown.str()
             : (Shown.take_front(MaxWidth - 3) + "...").str();
}

} // namespace warpheat
