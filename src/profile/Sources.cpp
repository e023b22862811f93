#include "profile/Sources.h"

#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

/// The number is the version of what follows.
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

bool namesSites(StringRef FunctionName) {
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
  for (const auto &[Path, Own] : Added) {
    SourceCounts &Into =
        Sum.try_emplace(Path, SourceCounts{.Checksum = Own.Checksum})
            .first->second;
    if (Into.Checksum != Own.Checksum)
      return false;
    Into.Optimized |= Own.Optimized;
    // The result must not depend on the order in which files are merged.
    for (const auto &[Type, Line] : Own.Lambdas) {
      unsigned &First = Into.Lambdas.try_emplace(Type, Line).first->second;
      First = std::min(First, Line);
    }
    for (const auto &[Line, Count] : Own.Lines)
      Into.Lines[Line] = SaturatingAdd(Into.Lines[Line], Count);
    for (const auto &[Where, Branch] : Own.Branches)
      Into.Branches[Where].add(Branch);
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
    uint64_t Most = 0;
    for (const unsigned Counter : Line.drop_front())
      Most = std::max(Most, Counters[Counter]);
    uint64_t &Sum = Into.Lines[utostr(Line.front())];
    Sum = SaturatingAdd(Sum, Most);
  }
  for (const ArrayRef<unsigned> Branch : File.Branches) {
    if (Branch.size() != 3 ||
        size_t{Branch[2]} + Divergence::NumCounters > Counters.size())
      return false;
    const ArrayRef<uint64_t> Own = Counters.drop_front(Branch[2]);
    Into.Branches[formatv("{0}:{1}", Branch[0], Branch[1])].add(
        {.Visits = Own[Divergence::VisitsAt],
         .Splits = Own[Divergence::SplitsAt],
         .Lanes = Own[Divergence::LanesAt]});
  }
  return true;
}

Expected<Sources> readSites(StringRef FunctionName,
                            ArrayRef<uint64_t> Counters) {
  if (!FunctionName.consume_front(Prefix))
    return failure("its source positions are a newer Warpheat's");
  Expected<Sites> All = parseJsonAs<Sites>(FunctionName);
  if (!All)
    return All.takeError();
  Sources Counted;
  for (const auto &[Path, File] : *All)
    if (!count(File, Counters, Counted[shortPath(Path).str()]))
      return failure("its source positions do not fit its counters");
  return Counted;
}

} // namespace warpheat
