// Counters for the markers of profile/PythonOutlines.h. A statement's count is
// the sum over all copies of its marker, however the code was unrolled or
// inlined.

#include "profile/PythonOutlines.h"
#include "ptx/Counters.h"
#include "ptx/Instrument.h"

using namespace llvm;

namespace warpheat::ptx {

static std::optional<StatementMarker> markerOf(const Statement &Statement) {
  return Statement.Name == ".reg" ? StatementMarker::in(Statement.Operands)
                                  : std::nullopt;
}

std::set<StringRef> markedFunctionsIn(const Module &M) {
  std::set<StringRef> Functions;
  for (const Symbol &Function : M.symbols())
    for (const Statement &Statement : Function.Body)
      if (const auto Marker = markerOf(Statement))
        Functions.insert(Marker->Function);
  return Functions;
}

void countMarkers(ModuleCounters &Counters) {
  std::map<std::string, std::vector<BlockSum>> SumsByName;
  for (InstrumentedFunction &Function : Counters.Functions)
    for (unsigned Block = 0; Block < Function.Code.size(); ++Block)
      for (const Statement &Statement : Function.Code[Block].Statements)
        if (const auto Marker = markerOf(Statement);
            Marker && Function.Code.isReachable(Block)) {
          std::vector<BlockSum> &Sums = SumsByName[Marker->counterName()];
          Sums.resize(std::max<size_t>(Sums.size(), Marker->NumStatements));
          Sums[Marker->Index].add(Function, ArrayRef(Block));
        }
  for (const auto &[Name, Sums] : SumsByName) {
    Counters.startFunction(Name, Sums.size());
    for (const BlockSum &Sum : Sums)
      Sum.appendTo(Counters.Layout);
  }
}

} // namespace warpheat::ptx
