// With -lineinfo or -G, a cubin holds its PTX without the .loc directives. But
// it has two DWARF line tables, which map each address of its machine code to a
// line of the source, and to a line of that PTX:
//
//   .debug_line           0x4a0 -> steps.cu:15
//   .nv_debug_line_sass   0x4a0 -> line 83, "call.uni (retval0), halve"
//
// Joining them by address gives each instruction its source line. A table has
// a sequence of rows for each function that it knows, and a relocation that
// names the function. Neither table has columns.

#include "ptx/CubinLines.h"

#include "ptx/Location.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat::ptx {

using LineTable = DWARFDebugLine::LineTable;
using Cubin = object::ELF64LEFile;
using Sequence = ArrayRef<DWARFDebugLine::Row>;

namespace {

struct FunctionLines {
  FunctionLines(StringRef Image, StringRef Name);

  LineTable Table;
  /// The keys are the numbers of the functions' symbols. The rows are those of
  /// the table.
  std::map<uint32_t, Sequence> Sequences;
};

} // namespace

static void parseTable(StringRef Bytes, LineTable &Table) {
  constexpr uint8_t AddressSize = 8;
  const auto Context = DWARFContext::create(
      StringMap<std::unique_ptr<MemoryBuffer>>(), AddressSize);
  DWARFDataExtractor Data(Bytes, /*IsLittleEndian=*/true, AddressSize);
  uint64_t Offset = 0;
  // LLVM warns of NVIDIA's additions to the format, and skips them.
  if (errorToBool(Table.parse(Data, &Offset, *Context, nullptr, consumeError)))
    Table.clear();
}

/// Returns the symbols of a section's relocations, by their offsets.
static std::map<uint64_t, uint32_t> targetsOf(const Cubin &File,
                                              const Cubin::Elf_Shdr &Section) {
  std::map<uint64_t, uint32_t> Targets;
  auto Add = [&](auto Relocations) {
    for (const auto &Entry : Relocations)
      Targets[Entry.r_offset] = Entry.getSymbol(/*isMips64EL=*/false);
  };
  if (auto WithAddends = expectedToOptional(File.relas(Section)))
    Add(*WithAddends);
  else if (auto Plain = expectedToOptional(File.rels(Section)))
    Add(*Plain);
  return Targets;
}

FunctionLines::FunctionLines(StringRef Image, StringRef Name) {
  const auto File = expectedToOptional(Cubin::create(Image));
  if (!File)
    return;
  std::map<uint64_t, uint32_t> Functions;
  for (const Cubin::Elf_Shdr &Section :
       expectedToOptional(File->sections()).value_or(Cubin::Elf_Shdr_Range())) {
    const StringRef Found =
        expectedToOptional(File->getSectionName(Section)).value_or("");
    if (Found == Name)
      parseTable(
          toStringRef(expectedToOptional(File->getSectionContents(Section))
                          .value_or(ArrayRef<uint8_t>())),
          Table);
    else if (Found.starts_with(".rel") && Found.ends_with(Name))
      Functions = targetsOf(*File, Section);
  }
  Sequence Rest = Table.Rows;
  for (const uint32_t Function : make_second_range(Functions)) {
    const size_t Size =
        Rest.take_until([](const auto &Row) { return Row.EndSequence; })
            .size() +
        1;
    if (Size > Rest.size())
      return;
    Sequences[Function] = Rest.take_front(Size);
    Rest = Rest.drop_front(Size);
  }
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

static void printWithPositions(raw_ostream &Out, StringRef Ptx,
                               const std::map<unsigned, Position> &Positions) {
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
}

std::string withLinesOfCubin(StringRef Ptx, StringRef Image) {
  const FunctionLines InSource(Image, ".debug_line");
  const FunctionLines InPtx(Image, ".nv_debug_line_sass");
  std::map<unsigned, Position> Positions;
  for (const auto &[Function, Rows] : InSource.Sequences)
    if (const auto Other = InPtx.Sequences.find(Function);
        Other != InPtx.Sequences.end() &&
        Other->second.back().Address.Address == Rows.back().Address.Address)
      join(Rows, Other->second, Positions);
  if (Positions.empty())
    return Ptx.str();

  std::string Text;
  raw_string_ostream Out(Text);
  printWithPositions(Out, Ptx, Positions);
  for (const auto [Index, File] : enumerate(InSource.Table.Prologue.FileNames))
    if (std::string Path; InSource.Table.getFileNameByIndex(
            Index + 1, "",
            DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, Path)) {
      Out << ".file " << Index + 1 << " \"";
      Out.write_escaped(Path) << "\"\n";
    }
  return Text;
}

} // namespace warpheat::ptx
