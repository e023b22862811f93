// Clang maps a lambda among a macro's arguments to the macro's parameter:
//
//   #define TIMED(Work) measure(Work)       <- all its regions are at `Work`
//   TIMED([&] {
//     if (Fails)                            <- these have the caller's count
//       report();
//   });
//
// If the macro is from a system header, the lambda is not mapped at all. But
// its instructions have their true positions, so it gets a new mapping from
// them.

#include "passes/count/MacroArguments.h"

#include "passes/SourcePath.h"
#include "passes/count/NewMapping.h"
#include "passes/count/Recount.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using coverage::Counter;

namespace warpheat {

/// Returns the opening brace of the function's body, if the body is written
/// where its debug locations point. Returns null for a function that a macro
/// defines, whose locations point at the macro's name.
static const Token *findBody(const Function &F, const Tokens &Code) {
  const Token *First = Code.end();
  const Token *Last = Code.begin();
  bool EndsInText = true;
  for (const Instruction &Inst : instructions(F))
    if (const auto Position = positionOf(Inst)) {
      const Token *At = Code.from(Position->first, Position->second);
      First = std::min(First, At);
      Last = std::max(Last, At);
      EndsInText &= !isa<ReturnInst>(Inst) || At->isAny({"}", "return"});
    }
  if (!EndsInText || First == Code.end())
    return nullptr;
  // If the line has several braces, use the innermost that encloses all the
  // code.
  for (const Token &Brace : reverse(Code.on(F.getSubprogram()->getScopeLine())))
    if (Brace.is("{") && &Brace <= First && &Brace.closing() >= Last)
      return &Brace;
  return nullptr;
}

/// Returns true if Clang has mapped the function to a name, and not to a body.
static bool isAtParameter(const FunctionMapping &Mapping, SourceReader Read) {
  if (Mapping.Regions.empty())
    return true;
  const MappedRegion &Body = Mapping.body();
  const Token &First = *Read(Mapping.Files.front())
                            .tokens()
                            .from(Body.LineStart, Body.ColumnStart);
  return First.isName() && Body.LineEnd == First.Line &&
         Body.ColumnEnd <= First.Column + First.Text.size();
}

/// Adds a region at the start of each nested lambda. Creating a lambda that
/// captures nothing needs no code, so its first line would otherwise have only
/// the count of its calls.
static void addNestedLambdas(FunctionMapping &Mapping, const Token &Open) {
  std::map<unsigned, Counter> Counts;
  for (const MappedRegion &Region : Mapping.Regions)
    if (Region.Kind == MappedRegion::CodeRegion)
      Counts.try_emplace(Region.LineStart, Region.Count);
  for (const Token *Next = &Open + 1; Next < &Open.closing(); ++Next) {
    const Token *Body = findLambdaBody(Next);
    if (!Body)
      continue;
    if (const auto After = Counts.lower_bound(Next->Line);
        After != Counts.end() && After->first != Next->Line)
      Mapping.Regions.push_back(
          MappedRegion::makeRegion(After->second, 0, Next->Line, Next->Column,
                                   Next->Line, Next->Column + 1));
    Next = &Body->closing();
  }
}

static FunctionMapping mapBody(Function &F, unsigned File, const Token &Open,
                               const SourceLines &Lines) {
  const Token &Close = Open.closing();
  const MappedRegion Body =
      MappedRegion::makeRegion(Counter::getCounter(0), 0, Open.Line,
                               Open.Column, Close.Line, Close.Column + 1);
  FunctionMapping Mapping = {.Files = {File}, .Regions = {Body}};
  rebuildMapping(F, Mapping, Lines);
  // The new regions cover whole lines, so clip them to the body.
  for (MappedRegion &Region : Mapping.Regions) {
    std::tie(Region.LineStart, Region.ColumnStart) =
        std::max(Region.startLoc(), {Open.Line, Open.Column + 1});
    std::tie(Region.LineEnd, Region.ColumnEnd) =
        std::max(std::min(Region.endLoc(), Body.endLoc()), Region.startLoc());
  }
  addNestedLambdas(Mapping, Open);
  Mapping.Regions.insert(Mapping.Regions.begin(), Body);
  // Skip the lines between the new regions, which would otherwise get the count
  // of the body.
  if (Close.Line > Open.Line + 1)
    Mapping.Regions.push_back(MappedRegion::makeSkipped(
        0, Open.Line, endOfLine(Open.Line).second, Close.Line - 1,
        endOfLine(Close.Line - 1).second));
  return Mapping;
}

Expected<SmallPtrSet<const Function *, 4>>
remapMacroArguments(Module &M, ArrayRef<std::string> Files, SourceReader Read) {
  SmallPtrSet<const Function *, 4> Remapped;
  const std::vector<MappedFunction> Mapped = findMappings(M);
  if (Mapped.empty())
    return Remapped;
  DenseMap<const Function *, MappingRecord> Records;
  for (const auto &[F, Record] : Mapped)
    Records[F] = Record;
  StringMap<unsigned> Numbers;
  for (const auto [Number, Path] : enumerate(Files))
    Numbers[normalPath(Path)] = Number;
  std::map<unsigned, SourceLines> Lines;

  for (Function &F : M) {
    const DISubprogram *Subprogram = F.getSubprogram();
    if (!Subprogram || !firstIncrement(F) || F.isPresplitCoroutine())
      continue;
    MappingRecord Record = Records.lookup(&F);
    if (Record.Variable) {
      Expected<FunctionMapping> Old = FunctionMapping::read(Record, Files);
      if (!Old)
        return Old.takeError();
      if (!isAtParameter(*Old, Read))
        continue;
    } else if (!Subprogram->getName().starts_with("operator()")) {
      continue;
    }
    const auto File = Numbers.find(pathOf(*Subprogram));
    const Token *Body = File == Numbers.end()
                            ? nullptr
                            : findBody(F, Read(File->second).tokens());
    if (!Body)
      continue;
    if (!Record.Variable)
      Record = addRecord(F, Mapped.front().Record);
    mapBody(F, File->second, *Body,
            Lines.try_emplace(File->second, Files[File->second]).first->second)
        .write(Record);
    Remapped.insert(&F);
  }
  return Remapped;
}

} // namespace warpheat
