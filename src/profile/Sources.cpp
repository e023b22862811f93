#include "profile/Sources.h"

#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

/// The number in Prefix is the format version of the JSON that follows it.
static constexpr StringLiteral Family = "warpheat.sites.";
static constexpr StringLiteral Prefix = "warpheat.sites.1 ";

void Divergence::add(const Divergence &Other) {
  Visits = SaturatingAdd(Visits, Other.Visits);
  Splits = SaturatingAdd(Splits, Other.Splits);
  Lanes = SaturatingAdd(Lanes, Other.Lanes);
}

FileSites &sitesOfFile(Sites &All, const std::string &Path) {
  const auto [File, IsNew] = All.try_emplace(validUtf8(Path));
  if (IsNew)
    File->second.Checksum = sourceChecksum(Path);
  return File->second;
}

std::string nameOfSites(const Sites &All) {
  return formatv("{0}{1}", Prefix, asJson(All));
}

bool isSitesName(StringRef FunctionName) {
  return FunctionName.starts_with(Family);
}

std::string sourceChecksum(StringRef Path) {
  std::optional<std::string> Text = expectedToOptional(readFile(Path));
  if (!Text)
    return "";
  std::erase(*Text, '\r');
  return formatv("{0:x-16}", xxh3_64bits(*Text));
}

bool addSources(Sources &Sum, const Sources &Added) {
  for (const auto &[Path, File] : Added) {
    SourceCounts &Into =
        Sum.try_emplace(Path, SourceCounts{.Checksum = File.Checksum})
            .first->second;
    if (Into.Checksum != File.Checksum)
      return false;
    Into.Optimized |= File.Optimized;
    // The result must not depend on the order in which files are merged.
    for (const auto &[Type, Line] : File.Lambdas) {
      unsigned &First = Into.Lambdas.try_emplace(Type, Line).first->second;
      First = std::min(First, Line);
    }
    for (const auto &[Line, Count] : File.Lines)
      Into.Lines[Line] = SaturatingAdd(Into.Lines[Line], Count);
    for (const auto &[Position, Branch] : File.Branches)
      Into.Branches[Position].add(Branch);
  }
  return true;
}

static bool count(const FileSites &File, ArrayRef<uint64_t> Counters,
                  SourceCounts &Into) {
  Into.Checksum = File.Checksum;
  Into.Optimized = File.Optimized;
  Into.Lambdas = File.Lambdas;
  for (const ArrayRef<unsigned> Line : File.Lines) {
    if (Line.size() < 2 || *max_element(Line.drop_front()) >= Counters.size())
      return false;
    uint64_t Largest = 0;
    for (const unsigned Counter : Line.drop_front())
      Largest = std::max(Largest, Counters[Counter]);
    uint64_t &Sum = Into.Lines[utostr(Line.front())];
    Sum = SaturatingAdd(Sum, Largest);
  }
  for (const ArrayRef<unsigned> Branch : File.Branches) {
    if (Branch.size() != 3 ||
        size_t{Branch[2]} + Divergence::NumCounters > Counters.size())
      return false;
    const ArrayRef<uint64_t> Counts = Counters.drop_front(Branch[2]);
    Into.Branches[formatv("{0}:{1}", Branch[0], Branch[1])].add(
        {.Visits = Counts[Divergence::VisitsAt],
         .Splits = Counts[Divergence::SplitsAt],
         .Lanes = Counts[Divergence::LanesAt]});
  }
  return true;
}

Expected<Sources> readSites(StringRef FunctionName,
                            ArrayRef<uint64_t> Counters) {
  if (!FunctionName.consume_front(Prefix))
    return failure("a newer Warpheat wrote its source positions");
  Expected<Sites> All = parseJsonAs<Sites>(FunctionName);
  if (!All)
    return All.takeError();
  Sources Result;
  for (const auto &[Path, File] : *All)
    if (!count(File, Counters, Result[shortPath(Path).str()]))
      return failure("its source positions do not fit its counters");
  return Result;
}

} // namespace warpheat
