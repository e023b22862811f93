#include "report/coverage/Heat.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// No source is that long, and an edited profile must not make a page that is.
static constexpr unsigned MaxLine = 10000000;

/// From "LINE" or "LINE:COLUMN".
static std::optional<Place> placeOf(StringRef Key) {
  const auto [Line, Column] = Key.split(':');
  Place Found;
  if (!to_integer(Line, Found.Line, 10) || Found.Line > MaxLine)
    return std::nullopt;
  to_integer(Column, Found.Column, 10);
  return Found;
}

void addDivergence(CoverageReport &Report, const Profile &Contents) {
  for (const TargetProfile &Part : make_second_range(Contents)) {
    for (const auto &[Path, Counted] : Part.BySource) {
      const auto File = Report.Files.find(absolutePath(Path));
      for (const auto &[Key, Branch] : Counted.Branches)
        if (const std::optional<Place> Where = placeOf(Key);
            Where && File != Report.Files.end() && Branch.Visits != 0)
          File->second.Warps[*Where].add(Branch);
    }
  }
}

CoverageReport heatOf(const Profile &Contents) {
  CoverageReport Report = {.Device = join(deviceTargets(Contents), " and "),
                           .NumMeasures = 1};
  bool Optimized = false;
  for (const TargetProfile &Part : make_second_range(Contents)) {
    for (const auto &[Path, Counted] : Part.BySource) {
      FileCoverage &File = Report.Files[absolutePath(Path)];
      Optimized |= Counted.Optimized;
      if (const std::string Now = sourceChecksum(Path);
          Now.empty() || Now != Counted.Checksum)
        File.Stale = Now.empty() ? SourceMissing : SourceChanged;
      for (const auto &[Key, Count] : Counted.Lines)
        if (const std::optional<Place> Where = placeOf(Key))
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
