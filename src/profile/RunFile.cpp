#include "profile/RunFile.h"

#include "abi/Launches.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

Expected<RunFile> RunFile::parse(StringRef Path, StringRef Bytes) {
  RunFile File;
  if (Path.ends_with(abi::LaunchesSuffix)) {
    if (Error Failure = addLaunchesFile(File.Launches, Path, Bytes))
      return Failure;
    return File;
  }
  std::vector<NamedInstrProfRecord> Sites;
  Expected<Counts> Read =
      readCounts(Path, Bytes, [&](NamedInstrProfRecord &Record) {
        Record.Name = Record.Name.copy(File.Names);
        File.NumCounters += Record.Counts.size();
        for (uint32_t Kind = IPVK_First; Kind <= IPVK_Last; ++Kind)
          File.HasValues |= Record.getNumValueData(Kind) != 0;
        (isSitesName(Record.Name) ? Sites : File.Records)
            .push_back(std::move(Record));
      });
  if (!Read)
    return Read.takeError();
  File.Kind = Read->Kind;
  for (const NamedInstrProfRecord &Record : Sites)
    if (Error Failure = readSites(Record.Name, Record.Counts)
                            .moveInto(File.BySource.emplace_back()))
      return failure("cannot read {0}: {1}", Path,
                     toString(std::move(Failure)));
  return File;
}

} // namespace warpheat
