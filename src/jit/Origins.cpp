#include "jit/Origins.h"

#include "profile/PythonOutlines.h"
#include "ptx/CubinLines.h"
#include "ptx/Images.h"
#include "support/Files.h"

using namespace llvm;

namespace warpheat::jit {

static std::optional<abi::CodeRecord> recordOf(StringRef Code,
                                               StringRef Folder) {
  return abi::unpack<abi::CodeRecord>(
      expectedToOptional(readFile(joinPath(Folder, abi::recordNameOf(Code))))
          .value_or(""));
}

Expected<abi::CodeRecord> originOf(StringRef Code, StringRef Folder,
                                   unsigned Architecture) {
  std::optional<abi::CodeRecord> Record = recordOf(Code, Folder);
  const std::string Cubin = abi::kindOf(Code) == abi::CodeKind::Cubin
                                ? Code.str()
                                : ptx::findCubin(Code, Architecture);
  if (!Record && !Cubin.empty())
    Record = recordOf(Cubin, Folder);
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
    if (std::optional<abi::CodeRecord> Earlier = recordOf(Record->Ptx, Folder))
      Record = std::move(Earlier);
  Record->Ptx.resize(strlen(Record->Ptx.c_str()));
  Record->PtxWithLines.resize(strlen(Record->PtxWithLines.c_str()));
  return std::move(*Record);
}

} // namespace warpheat::jit
