#include "passes/count/FunctionMapping.h"

#include "llvm/ProfileData/Coverage/CoverageMappingReader.h"
#include "llvm/ProfileData/Coverage/CoverageMappingWriter.h"

using namespace llvm;
using namespace llvm::coverage;

namespace warpheat {

Expected<std::vector<std::string>> readMappedFiles(const Module &M) {
  std::vector<std::string> Paths;
  if (const auto *Header = M.getNamedGlobal(getCoverageMappingVarName()))
    if (Error Failure =
            RawCoverageFilenamesReader(
                cast<ConstantDataArray>(
                    Header->getInitializer()->getAggregateElement(1))
                    ->getAsString(),
                Paths)
                .read(CovMapVersion::CurrentVersion))
      return Failure;
  return Paths;
}

Expected<FunctionMapping>
FunctionMapping::read(const MappingRecord &Record,
                      ArrayRef<std::string> ModuleFiles) {
  FunctionMapping Mapping;
  std::vector<StringRef> Paths;
  if (Error Failure =
          RawCoverageMappingReader(
              cast<ConstantDataArray>(Record.get(MappingRecord::Regions))
                  ->getAsString(),
              ModuleFiles, Paths, Mapping.Expressions, Mapping.Regions)
              .read())
    return Failure;
  for (const StringRef Path : Paths)
    Mapping.Files.push_back(find(ModuleFiles, Path) - ModuleFiles.begin());
  return Mapping;
}

void FunctionMapping::write(const MappingRecord &Record) const {
  // Undo two changes by LLVM's reader: it gives each macro expansion a count,
  // and clears the bit that marks a gap.
  std::vector<MappedRegion> Encoded = Regions;
  for (MappedRegion &Region : Encoded) {
    if (Region.Kind == MappedRegion::ExpansionRegion)
      Region.Count = Counter::getZero();
    if (Region.Kind == MappedRegion::GapRegion)
      Region = MappedRegion::makeGapRegion(Region.Count, Region.FileID,
                                           Region.LineStart, Region.ColumnStart,
                                           Region.LineEnd, Region.ColumnEnd);
  }
  std::string Bytes;
  raw_string_ostream Out(Bytes);
  CoverageMappingWriter(Files, Expressions, Encoded).write(Out);
  LLVMContext &Context = Record.Variable->getContext();
  Record.set(MappingRecord::Size,
             ConstantInt::get(Type::getInt32Ty(Context), Bytes.size()));
  Record.set(MappingRecord::Regions,
             ConstantDataArray::getString(Context, Bytes, /*AddNull=*/false));
}

const MappedRegion &FunctionMapping::body() const {
  const MappedRegion *Body = &Regions.front();
  for (const MappedRegion &Region : Regions)
    if (Region.FileID == 0 && Region.endLoc() > Body->endLoc())
      Body = &Region;
  return *Body;
}

void FunctionMapping::addGap(Counter Count, unsigned FileID, LineColPair Start,
                             LineColPair End) {
  Regions.emplace_back(Count, FileID, 0, Start.first, Start.second, End.first,
                       End.second, MappedRegion::GapRegion);
}

void FunctionMapping::skip(LineColPair Start, LineColPair End) {
  std::erase_if(Regions, [&](const MappedRegion &Region) {
    // A gap may start before the skipped range and reach into it.
    const LineColPair Inside =
        Region.Kind == MappedRegion::GapRegion && Region.endLoc() > Start
            ? std::max(Region.startLoc(), Start)
            : Region.startLoc();
    return Region.FileID == 0 && Start <= Inside && Inside < End;
  });
  // The files must stay numbered without holes. A macro's regions come after
  // those of the file that uses it.
  std::map<unsigned, unsigned> NewNumbers = {{0, 0}};
  for (const MappedRegion &Region : Regions)
    if (Region.Kind == MappedRegion::ExpansionRegion &&
        NewNumbers.contains(Region.FileID))
      NewNumbers[Region.ExpandedFileID];
  std::vector<unsigned> Kept;
  for (auto &[Old, New] : NewNumbers) {
    New = Kept.size();
    Kept.push_back(Files[Old]);
  }
  Files = std::move(Kept);
  std::erase_if(Regions, [&](const MappedRegion &Region) {
    return !NewNumbers.contains(Region.FileID);
  });
  for (MappedRegion &Region : Regions) {
    Region.FileID = NewNumbers.at(Region.FileID);
    if (Region.Kind == MappedRegion::ExpansionRegion)
      Region.ExpandedFileID = NewNumbers.at(Region.ExpandedFileID);
  }
  Regions.push_back(MappedRegion::makeSkipped(0, Start.first, Start.second,
                                              End.first, End.second));
}

} // namespace warpheat
