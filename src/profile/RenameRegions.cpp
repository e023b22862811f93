// Clang names a target region after its file's inode and its line. So a profile
// would fit no other checkout, nor the same one after a comment is added. This
// file identifies a region by its function, and its position among that
// function's regions.

#include "profile/RenameRegions.h"

#include "profile/Counts.h"
#include "support/RegionName.h"

#include "llvm/ProfileData/InstrProfWriter.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace llvm;

namespace warpheat {

/// The regions' lines, by function and then by file.
using RegionLines =
    std::map<std::string, std::map<std::string, std::set<unsigned>>>;
/// Maps each old RegionName::stem() to the new one.
using Renames = std::map<std::string, std::string>;

static void add(RegionLines &Known, StringRef Name) {
  if (const auto Region = RegionName::parse(symbolOf(Name)))
    Known[Region->Parent.str()][Region->File.str()].insert(Region->Line);
}

static Renames match(const RegionLines &Old, const RegionLines &New) {
  Renames Stems;
  for (const auto &[Parent, Files] : New) {
    if (!Old.contains(Parent))
      continue;
    // A profile of several programs may have a `main` for each.
    const auto &Earlier = Old.at(Parent);
    for (const auto &[File, Lines] : Files) {
      auto Same = Earlier.size() == 1 ? Earlier.begin() : Earlier.find(File);
      if (Same == Earlier.end())
        Same = find_if(
            Earlier, [&](const auto &Entry) { return Entry.second == Lines; });
      if (Same == Earlier.end())
        continue;
      for (const auto [OldLine, NewLine] :
           zip(Same->second.size() == Lines.size() ? Same->second : Lines,
               Lines))
        Stems[RegionName{Same->first, Parent, OldLine, ""}.stem()] =
            RegionName{File, Parent, NewLine, ""}.stem();
    }
  }
  return Stems;
}

static std::string renamed(StringRef Name, const Renames &Stems) {
  const StringRef Symbol = symbolOf(Name);
  const auto Region = RegionName::parse(Symbol);
  if (!Region || !Stems.contains(Region->stem()))
    return Name.str();
  return (Name.drop_back(Symbol.size()) + Stems.at(Region->stem()) +
          Region->Rest)
      .str();
}

Error renameRegions(Profile &Contents, StringRef Target,
                    ArrayRef<std::string> Current, StringRef Path) {
  TargetProfile &Part = Contents.find(Target)->second;
  RegionLines Old;
  RegionLines New;
  Expected<Counts> Read =
      readCounts(Path, Part.Counts,
                 [&](NamedInstrProfRecord &Record) { add(Old, Record.Name); });
  if (!Read || !Read->Indexed)
    return Read.takeError();
  for (const std::string &Name : Current)
    add(New, Name);
  const Renames Stems = match(Old, New);

  InstrProfWriter Writer;
  cantFail(Writer.mergeProfileKind(Read->Kind));
  cantFail(readCounts(Path, Part.Counts, [&](NamedInstrProfRecord &Record) {
    const std::string Name = renamed(Record.Name, Stems);
    Record.Name = Name;
    Writer.addRecord(std::move(Record), consumeError);
  }));
  Part.Counts = Writer.writeBuffer()->getBuffer();

  if (Part.Tuned)
    for (KernelResult &Kernel : Part.Tuned->Kernels)
      Kernel.Name = renamed(Kernel.Name, Stems);
  LaunchFacts &Facts = Contents[HostTarget.str()].Launches;
  for (auto &[Name, Classes] : std::exchange(Facts, {}))
    Facts[renamed(Name, Stems)] = std::move(Classes);
  return Error::success();
}

} // namespace warpheat
