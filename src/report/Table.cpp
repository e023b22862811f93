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

std::string formatFunction(StringRef Name) {
  constexpr size_t MaxWidth = 56;
  const std::string Readable = readableName(symbolOf(Name));
  // Template arguments tell kernels apart, where their namespaces seldom do.
  StringRef Shown = Readable;
  while (Shown.size() > MaxWidth && Shown.split('<').first.contains("::"))
    Shown = Shown.split("::").second;
  return Shown.size() <= MaxWidth
             ? Shown.str()
             : (Shown.take_front(MaxWidth - 3) + "...").str();
}

} // namespace warpheat
