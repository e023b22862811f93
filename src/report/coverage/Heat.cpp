#include "report/coverage/Heat.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// No real source is this long. The limit keeps an edited profile from
/// producing a huge page.
static constexpr unsigned MaxLine = 10000000;

/// Parses "LINE" or "LINE:COLUMN".
static std::optional<LineColumn> parsePosition(StringRef Key) {
  const auto [Line, Column] = Key.split(':');
  LineColumn Position;
  if (!to_integer(Line, Position.Line, 10) || Position.Line > MaxLine)
    return std::nullopt;
  to_integer(Column, Position.Column, 10);
  return Position;
}

void addDivergence(CoverageReport &Report, const Profile &Contents) {
  for (const TargetProfile &Target : make_second_range(Contents)) {
    for (const auto &[Path, Source] : Target.BySource) {
      const auto File = Report.Files.find(absolutePath(Path));
      for (const auto &[Key, Branch] : Source.Branches)
        if (const std::optional<LineColumn> Where = parsePosition(Key);
            Where && File != Report.Files.end() && Branch.Visits != 0)
          File->second.Warps[*Where].add(Branch);
    }
  }
}

CoverageReport heatOf(const Profile &Contents) {
  CoverageReport Report = {.Device = join(deviceTargets(Contents), " and "),
                           .NumMeasures = 1};
  bool Optimized = false;
  for (const TargetProfile &Target : make_second_range(Contents)) {
    for (const auto &[Path, Source] : Target.BySource) {
      FileCoverage &File = Report.Files[absolutePath(Path)];
      Optimized |= Source.Optimized;
      if (const std::string Checksum = sourceChecksum(Path);
          Checksum.empty() || Checksum != Source.Checksum)
        File.Stale = Checksum.empty() ? SourceMissing : SourceChanged;
      for (const auto &[Key, Count] : Source.Lines)
        if (const std::optional<LineColumn> Where = parsePosition(Key))
          File.Device.Lines[Where->Line] += Count;
    }
  }
  std::erase_if(Report.Files, [](const auto &Entry) {
    return Entry.second.Device.Lines.empty();
  });
  if (Optimized)
    Report.Device += ", counted after nvcc optimized it";
  addDivergence(Report, Contents);
  return Report;
}

} // namespace warpheat
