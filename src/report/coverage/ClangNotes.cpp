// LLVM's library reads the notes and counts that Clang writes for gcov. They do
// not tell the edge of an exception from a branch, so no branches are taken.

#include "abi/GcovFolder.h"
#include "report/coverage/GcovObject.h"
#include "support/Messages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ProfileData/GCOV.h"

using namespace llvm;

namespace warpheat {

/// A line runs each time that control enters its blocks, or goes round in them.
static uint64_t countOfLine(ArrayRef<const GCOVBlock *> Blocks) {
  uint64_t Count = 0;
  for (const GCOVBlock *Block : Blocks) {
    for (const GCOVArc *Arc : Block->srcs())
      Count += is_contained(Blocks, &Arc->src) ? 0 : Arc->count;
    for (GCOVArc *Arc : Block->dsts())
      Arc->cycleCount = Arc->count;
  }
  return Count + GCOVBlock::getCyclesCount(GCOVBlock::BlockVector(Blocks));
}

static void addFunction(NotedObject &Object, const GCOVFunction &Function) {
  std::map<unsigned, SmallSetVector<const GCOVBlock *, 4>> ByLine;
  for (const GCOVBlock &Block : Function.blocksRange())
    for (const GCOVBlockLocation &Location : Block.locations)
      if (Location.srcIdx == Function.srcIdx)
        for (const unsigned Line : Location.lines)
          ByLine[Line].insert(&Block);
  const std::string Symbol = Function.Name.str();
  // Clang makes these for constructors of variables, and to launch kernels.
  if (ByLine.empty() || Function.startLine == 0 ||
      Function.Name.contains("__device_stub__") ||
      Symbol.starts_with("__cxx_global") || Symbol.starts_with("_GLOBAL__"))
    return;
  NotedFile &File = Object.Files[Function.srcIdx];
  File.Functions.push_back({Symbol, Function.startLine, ByLine.rbegin()->first,
                            static_cast<int64_t>(Function.getEntryCount())});
  for (const auto &[Line, Blocks] : ByLine)
    File.Lines.push_back(
        {.Number = Line,
         .Count = static_cast<int64_t>(countOfLine(Blocks.getArrayRef())),
         .Function = Symbol});
}

Expected<NotedObject> readClangsNotes(const GcovCompile &Compile,
                                      StringRef CountsFile) {
  auto Notes =
      MemoryBuffer::getFile(joinPath(Compile.Folder, abi::GcovNotesName));
  auto Counts = MemoryBuffer::getFile(CountsFile);
  if (!Notes || (!Counts && !CountsFile.empty()))
    return failure("its notes or counts have gone");
  GCOVFile Read;
  GCOVBuffer NotesBuffer(Notes->get());
  GCOVBuffer CountsBuffer(Counts ? Counts->get() : nullptr);
  if (!Read.readGCNO(NotesBuffer) || (Counts && !Read.readGCDA(CountsBuffer)))
    return failure("its notes or counts are damaged");
  NotedObject Object;
  for (const std::string &Name : Read.filenames)
    Object.Files.push_back({.Name = Name});
  for (const GCOVFunction &Function : Read)
    addFunction(Object, Function);
  return Object;
}

} // namespace warpheat
