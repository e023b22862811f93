#include "profile/PythonOutlines.h"

#include "profile/Counts.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral OutlinesFolder = "outlines";
static constexpr StringLiteral CounterPrefix = "python ";
static constexpr unsigned MaxStatements = 1 << 20;

std::optional<StatementMarker> StatementMarker::in(StringRef Text) {
  StatementMarker Marker;
  std::tie(Marker.Function, Text) = Text.split(MarkerPrefix).second.split('_');
  for (unsigned *Number :
       {&Marker.NumStatements, &Marker.Index, &Marker.Threads}) {
    if (Text.consumeInteger(10, *Number))
      return std::nullopt;
    Text.consume_front("_");
  }
  if (Marker.Index >= Marker.NumStatements ||
      Marker.NumStatements > MaxStatements || Marker.Threads == 0)
    return std::nullopt;
  return Marker;
}

std::string StatementMarker::counterName() const {
  return formatv("{0}{1} {2}", CounterPrefix, Function, Threads);
}

Expected<StatementCounts> statementCountsIn(const Profile &Counted) {
  StatementCounts Sums;
  auto AddRecord = [&](const NamedInstrProfRecord &Record) {
    StringRef Name = Record.Name;
    uint64_t Threads = 0;
    if (!Name.consume_front(CounterPrefix) ||
        Name.split(' ').second.getAsInteger(10, Threads) || Threads == 0)
      return;
    std::vector<uint64_t> &Sum = Sums[Name.split(' ').first.str()];
    Sum.resize(std::max(Sum.size(), Record.Counts.size()));
    // Only some threads of a Triton program may call a reduction's function.
    for (const auto [Index, Count] : enumerate(Record.Counts))
      Sum[Index] += divideCeil(Count, Threads);
  };
  for (const std::string &Target : deviceTargets(Counted))
    if (Error Failure = readCounts(Target, Counted.at(Target).Counts, AddRecord)
                            .takeError())
      return Failure;
  return Sums;
}

/// Rounding, and counts that were read while threads ran, can make a difference
/// negative.
uint64_t MarkerSum::valueFor(ArrayRef<uint64_t> Counts) const {
  auto SumOf = [&](ArrayRef<uint64_t> Indices) {
    uint64_t Sum = 0;
    for (const uint64_t Index : Indices)
      Sum += Index < Counts.size() ? Counts[Index] : 0;
    return Sum;
  };
  return SumOf(Plus) - std::min(SumOf(Plus), SumOf(Minus));
}

Expected<PythonOutline> readOutline(StringRef Folder, StringRef Id) {
  return readJson<PythonOutline>(
      joinPath(joinPath(Folder, OutlinesFolder), Id + ".json"));
}

Expected<std::vector<PythonOutline>> readOutlines(StringRef Folder) {
  std::vector<PythonOutline> Outlines;
  for (StringRef Name : namesInFolder(joinPath(Folder, OutlinesFolder)))
    if (Name.consume_back(".json"))
      if (Error Failure =
              readOutline(Folder, Name).moveInto(Outlines.emplace_back()))
        return Failure;
  return Outlines;
}

} // namespace warpheat
