// The gcov program gives only sums by line. Those count a line twice if a
// destructor runs in the middle of it, repeat a branch at each inlined call
// before it, and do not show which edge is the true one. The .gcno and .gcda
// files themselves have all that is needed.
//
// Each file is a header followed by records: a tag, a length and the contents.
// Records that are not needed are skipped, so a version matters only where it
// changed the header or the unit of lengths.

#include "report/coverage/GcovNotes.h"

#include "support/Messages.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace warpheat {
namespace {

enum Tag : uint32_t {
  FunctionTag = 0x01000000,
  BlocksTag = 0x01410000,
  EdgesTag = 0x01430000,
  LinesTag = 0x01450000,
  CountersTag = 0x01a10000,
};

/// Reads a file or a record. Reading past the end returns zeros and sets
/// IsDamaged.
struct Reader {
  StringRef Rest;
  /// The major version of GCC whose format the file uses.
  unsigned Version = 0;
  bool IsDamaged = false;

  StringRef take(uint64_t Size) {
    IsDamaged |= Size > Rest.size();
    return std::exchange(Rest, Rest.substr(Size)).take_front(Size);
  }
  uint32_t word() {
    const StringRef Bytes = take(sizeof(uint32_t));
    return IsDamaged ? 0 : support::endian::read32le(Bytes.data());
  }
  /// Reads a length and that much data. A negative length stands for counters
  /// that are all zero, and are omitted.
  StringRef sized() {
    const uint64_t Length = std::max(static_cast<int32_t>(word()), 0);
    return take(Version >= 12 ? Length : Length * sizeof(uint32_t));
  }
  StringRef text() { return sized().rtrim('\0'); }
  /// Returns the stamp of the compile.
  uint32_t header(StringRef Magic);
};

/// Maps a function's identifier in the .gcda file to its index.
using FunctionIndices = DenseMap<uint64_t, size_t>;

} // namespace

uint32_t Reader::header(StringRef Magic) {
  IsDamaged |= take(Magic.size()) != Magic;
  // The version is text such as "B22*" for 12.2, or "408*" for 4.8.
  const uint32_t Letters = word();
  const unsigned First = Letters >> 24U;
  const unsigned Second = (Letters >> 16U) & 0xffU;
  Version = First >= 'A' ? ((First - 'A') * 10) + (Second - '0') : First - '0';
  const uint32_t Stamp = word();
  if (Version >= 12)
    word();
  return Stamp;
}

static GcovFunction readFunction(Reader &Record) {
  GcovFunction Function;
  // Two checksums come first.
  Record.take(2 * sizeof(uint32_t));
  Function.Symbol = Record.text();
  Function.IsArtificial = Record.Version >= 8 && Record.word() != 0;
  Function.Start.File = Record.text();
  Function.Start.Number = Record.word();
  if (Record.Version >= 8) {
    Record.word();
    Function.LastLine = Record.word();
  }
  return Function;
}

static unsigned readBlock(Reader &Record, const GcovFunction &Function) {
  const unsigned Block = Record.word();
  Record.IsDamaged |= Block >= Function.Blocks.size();
  return Block;
}

static void readEdges(Reader &Record, GcovFunction &Function) {
  const unsigned From = readBlock(Record, Function);
  while (!Record.Rest.empty()) {
    const unsigned To = readBlock(Record, Function);
    const uint32_t Flags = Record.word();
    Function.Edges.push_back({.From = From,
                              .To = To,
                              .IsDerived = (Flags & 1U) != 0,
                              .IsFake = (Flags & 2U) != 0,
                              .FallsThrough = (Flags & 4U) != 0});
  }
}

/// A line number of zero means that a file name follows.
static void readLines(Reader &Record, GcovFunction &Function) {
  const unsigned Block = readBlock(Record, Function);
  StringRef File = Function.Start.File;
  while (!Record.Rest.empty() && !Record.IsDamaged)
    if (const unsigned Line = Record.word())
      Function.Blocks[Block].push_back({File, Line});
    else
      File = Record.text();
}

static void readGraphs(Reader &Notes, std::vector<GcovFunction> &Functions,
                       FunctionIndices &Indices) {
  // The header continues with the working directory and a flag.
  if (Notes.Version >= 9)
    Notes.text();
  if (Notes.Version >= 8)
    Notes.word();
  while (!Notes.Rest.empty() && !Notes.IsDamaged) {
    const uint32_t Tag = Notes.word();
    if (Tag == 0)
      return;
    Reader Record = {Notes.sized(), Notes.Version};
    if (Tag == FunctionTag) {
      Indices[Record.word()] = Functions.size();
      Functions.push_back(readFunction(Record));
    } else if (Functions.empty()) {
      continue;
    } else if (Tag == BlocksTag) {
      const size_t NumBlocks = Notes.Version >= 8
                                   ? Record.word()
                                   : Record.Rest.size() / sizeof(uint32_t);
      // Every block but the exit has a record of its edges, which bounds their
      // number.
      Record.IsDamaged |= NumBlocks < 2 || NumBlocks > Notes.Rest.size() ||
                          !Functions.back().Blocks.empty();
      Functions.back().Blocks.resize(Record.IsDamaged ? 0 : NumBlocks);
    } else if (Tag == EdgesTag) {
      readEdges(Record, Functions.back());
    } else if (Tag == LinesTag) {
      readLines(Record, Functions.back());
    }
    Notes.IsDamaged |= Record.IsDamaged;
  }
}

static void readCounters(Reader &Counts,
                         MutableArrayRef<GcovFunction> Functions,
                         const FunctionIndices &Indices) {
  GcovFunction *Function = nullptr;
  while (!Counts.Rest.empty() && !Counts.IsDamaged) {
    const uint32_t Tag = Counts.word();
    if (Tag == 0)
      return;
    Reader Record = {Counts.sized(), Counts.Version};
    // The record is empty if the linker chose another object's copy.
    if (Tag == FunctionTag) {
      const auto Entry =
          Record.Rest.empty() ? Indices.end() : Indices.find(Record.word());
      Function = Entry == Indices.end() ? nullptr : &Functions[Entry->second];
    } else if (Tag == CountersTag && Function && !Record.Rest.empty()) {
      for (GcovEdge &Edge : Function->Edges)
        if (!Edge.IsDerived) {
          const uint64_t Low = Record.word();
          Edge.Count =
              static_cast<int64_t>(Low | (uint64_t{Record.word()} << 32U));
        }
      Counts.IsDamaged |= Record.IsDamaged || !Record.Rest.empty();
    }
  }
}

/// Computes the counts of the edges without counters. These edges form a tree
/// if entry and exit are treated as one block. The flow into a block equals the
/// flow out, which determines the count of a leaf's edge.
static void deriveCounts(GcovFunction &Function) {
  struct Node {
    /// The flow in minus the flow out, over the edges whose counts are known.
    uint64_t Surplus = 0;
    unsigned NumUnknown = 0;
    /// The XOR of the unknown edges' indices. For a leaf, that is the index of
    /// its one edge.
    size_t Unknown = 0;
  };
  std::vector<Node> Nodes(Function.Blocks.size());
  auto NodeOf = [&](unsigned Block) -> Node & {
    return Nodes[Block == GcovFunction::ExitBlock ? 0 : Block];
  };
  for (const auto [Index, Edge] : enumerate(Function.Edges)) {
    NodeOf(Edge.From).Surplus -= Edge.Count;
    NodeOf(Edge.To).Surplus += Edge.Count;
    if (Edge.IsDerived)
      for (Node *End : {&NodeOf(Edge.From), &NodeOf(Edge.To)}) {
        ++End->NumUnknown;
        End->Unknown ^= Index;
      }
  }
  for (Node &Start : Nodes)
    for (Node *Leaf = &Start; Leaf->NumUnknown == 1;) {
      GcovEdge &Edge = Function.Edges[Leaf->Unknown];
      const bool IsOutgoing = Leaf == &NodeOf(Edge.From);
      Edge.Count =
          static_cast<int64_t>(IsOutgoing ? Leaf->Surplus : -Leaf->Surplus);
      Node &Other = NodeOf(IsOutgoing ? Edge.To : Edge.From);
      Other.Surplus += Leaf->Surplus;
      Other.Unknown ^= Leaf->Unknown;
      --Other.NumUnknown;
      Leaf->NumUnknown = 0;
      Leaf = &Other;
    }
}

Expected<std::vector<GcovFunction>> readGcovNotes(StringRef NotesBytes,
                                                  StringRef CountsBytes) {
  std::vector<GcovFunction> Functions;
  FunctionIndices Indices;
  Reader Notes = {NotesBytes};
  const uint32_t Stamp = Notes.header("oncg");
  readGraphs(Notes, Functions, Indices);
  if (Notes.IsDamaged)
    return failure(
        "its gcov notes (.gcno) are damaged or have an unknown format");
  if (CountsBytes.empty())
    return Functions;
  Reader Counts = {CountsBytes};
  if (Counts.header("adcg") != Stamp && !Counts.IsDamaged)
    return failure("its counts are from a different build");
  readCounters(Counts, Functions, Indices);
  if (Counts.IsDamaged)
    return failure("its counts are damaged");
  for_each(Functions, deriveCounts);
  return Functions;
}

} // namespace warpheat
