#include "jit/Origins.h"

#include "profile/PythonOutlines.h"
#include "ptx/CubinLines.h"
#include "ptx/Images.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat::jit {

Expected<abi::CodeRecord> originOf(StringRef Code, StringRef Folder,
                                   unsigned Architecture, int Process) {
  auto RecordOf = [&](StringRef Bytes) {
    const std::string Path = joinPath(Folder, abi::recordNameOf(Bytes));
    const std::string Own = abi::inProcess(Path, Process);
    return abi::unpack<abi::CodeRecord>(
        expectedToOptional(readFile(sys::fs::exists(Own) ? Own : Path))
            .value_or(""));
  };
  std::optional<abi::CodeRecord> Record = RecordOf(Code);
  const std::string Cubin = abi::kindOf(Code) == abi::CodeKind::Cubin
                                ? Code.str()
                                : ptx::findCubin(Code, Architecture);
  if (!Record && !Cubin.empty())
    Record = RecordOf(Cubin);
  if (!Record) {
    std::string &Ptx = Record.emplace().Ptx;
    if (Error Failure = ptx::findPtx(Code, Architecture).moveInto(Ptx))
      return Failure;
    // Markers need no lines.
    if (!StringRef(Ptx).contains(MarkerPrefix) &&
        expectedToOptional(ptx::findPtx(Cubin, Architecture)) == Ptx)
      Ptx = ptx::withLinesOfCubin(Ptx, Cubin);
  }
  // ptxas may have been given the output of another compiler.
  if (Record->PtxWithLines.empty() && Record->LinkInputs.empty())
    if (std::optional<abi::CodeRecord> Earlier = RecordOf(Record->Ptx))
      Record = std::move(Earlier);
  Record->Ptx.resize(strlen(Record->Ptx.c_str()));
  Record->PtxWithLines.resize(strlen(Record->PtxWithLines.c_str()));
  return std::move(*Record);
}

} // namespace warpheat::jit
