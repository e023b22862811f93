// With -lineinfo or -G, a cubin holds its PTX without the .loc directives. But
// it has two DWARF line tables, which map each address of its machine code to a
// line of the source, and to a line of that PTX:
//
//   .debug_line           0x4a0 -> steps.cu:15
//   .nv_debug_line_sass   0x4a0 -> line 83, "call.uni (retval0), halve"
//
// Joining them by address gives each instruction its source line. Both tables
// have one sequence for each function, in the same order. Neither has columns.

#include "ptx/CubinLines.h"

#include "ptx/Location.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat::ptx {

using LineTable = DWARFDebugLine::LineTable;
using Sequence = ArrayRef<DWARFDebugLine::Row>;

static LineTable readTable(StringRef Cubin, StringRef Name) {
  LineTable Table;
  const auto File = expectedToOptional(
      object::ELF64LEObjectFile::create(MemoryBufferRef(Cubin, "")));
  if (!File)
    return Table;
  constexpr uint8_t AddressSize = 8;
  const auto Context = DWARFContext::create(
      StringMap<std::unique_ptr<MemoryBuffer>>(), AddressSize);
  for (const object::SectionRef Section : File->sections())
    if (expectedToOptional(Section.getName()) == Name) {
      DWARFDataExtractor Data(
          expectedToOptional(Section.getContents()).value_or(""),
          /*IsLittleEndian=*/true, AddressSize);
      uint64_t Offset = 0;
      // LLVM warns of NVIDIA's additions to the format, and skips them.
      if (errorToBool(
              Table.parse(Data, &Offset, *Context, nullptr, consumeError)))
        Table.clear();
    }
  return Table;
}

static std::vector<Sequence> sequencesOf(Sequence Rows) {
  std::vector<Sequence> Sequences;
  size_t Start = 0;
  for (const auto [Index, Row] : enumerate(Rows))
    if (Row.EndSequence) {
      Sequences.push_back(Rows.slice(Start, Index + 1 - Start));
      Start = Index + 1;
    }
  return Sequences;
}

/// Adds a function's positions, by the numbers of their lines of PTX.
static void join(Sequence InSource, Sequence InPtx,
                 std::map<unsigned, Position> &Positions) {
  const DWARFDebugLine::Row &Head = InSource.front();
  Positions[InPtx.front().Line] = {Head.File, Head.Line};
  for (const DWARFDebugLine::Row &Row : InPtx.drop_back()) {
    const auto *After = partition_point(InSource, [&](const auto &Source) {
      return Source.Address.Address <= Row.Address.Address;
    });
    if (After == InSource.begin())
      continue;
    const DWARFDebugLine::Row &Source = After[-1];
    const bool IsOwn = Source.File == Head.File && Source.Line >= Head.Line;
    Positions.try_emplace(Row.Line,
                          Position{Source.File, IsOwn ? Source.Line : 0, 1});
  }
}

std::string withLinesOfCubin(StringRef Ptx, StringRef Cubin) {
  const LineTable SourceTable = readTable(Cubin, ".debug_line");
  const LineTable PtxTable = readTable(Cubin, ".nv_debug_line_sass");
  const std::vector<Sequence> InSource = sequencesOf(SourceTable.Rows);
  const std::vector<Sequence> InPtx = sequencesOf(PtxTable.Rows);
  if (!llvm::equal(InSource, InPtx, [](Sequence A, Sequence B) {
        return A.back().Address.Address == B.back().Address.Address;
      }))
    return Ptx.str();
  std::map<unsigned, Position> Positions;
  for (const auto [Source, Assembly] : zip_equal(InSource, InPtx))
    join(Source, Assembly, Positions);

  std::string Text;
  raw_string_ostream Out(Text);
  auto Print = [&](const Position &At) {
    Out << formatv(".loc {0} {1} {2}\n", At.File, At.Line, At.Column);
  };
  // In optimized code, an instruction that has no machine code of its own must
  // not take its neighbour's line.
  const bool IsOptimized = !Ptx.split(".address_size").first.contains("debug");
  std::optional<Position> Head;
  bool StartsStatement = false;
  unsigned Number = 0;
  for (const StringRef Line : split(Ptx, '\n')) {
    const auto Found = Positions.find(++Number);
    const bool IsMapped = Found != Positions.end();
    if (IsMapped && Found->second.Column == 0)
      Head = Found->second;
    const StringRef Code = Line.trim();
    if (StartsStatement && !Code.empty() && !Code.ends_with(":") &&
        (isAlpha(Code.front()) || Code.front() == '@')) {
      if (Head)
        Print(*std::exchange(Head, std::nullopt));
      if (IsMapped || IsOptimized)
        Print(IsMapped ? Found->second : Position{1, 0, 1});
    }
    if (!Code.empty())
      StartsStatement = StringRef(";:{}").contains(Code.back());
    Out << Line << '\n';
  }
  for (const auto [Index, File] : enumerate(SourceTable.Prologue.FileNames))
    if (std::string Path; SourceTable.getFileNameByIndex(
            Index + 1, "",
            DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, Path)) {
      Out << ".file " << Index + 1 << " \"";
      Out.write_escaped(Path) << "\"\n";
    }
  return Text;
}

} // namespace warpheat::ptx
