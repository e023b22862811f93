#include "driver/jit/Records.h"

#include "driver/Files.h"
#include "driver/RunJob.h"

#include <unistd.h>

namespace warpheat::driver {

static std::string pathOfRecord(const std::string &Code) {
  return runJob().RecordsFolder + ("/" + abi::recordNameOf(Code));
}

bool recordsCallsFrom(const void *Caller) {
  return runJob().RecordsFolder && !isNvidias(fileAt(Caller));
}

bool hasRecord(const std::string &Code) {
  return access(pathOfRecord(Code).c_str(), F_OK) == 0;
}

/// If this fails, the module is reported as having no PTX when it is loaded.
void writeRecord(const std::string &Code, const abi::CodeRecord &Record) {
  if (!Code.empty())
    writeAtomically(pathOfRecord(Code), abi::pack(Record));
}

std::string recordedPtxOr(std::string Code) {
  if (!runJob().RecordsFolder || abi::kindOf(Code) != abi::CodeKind::Cubin)
    return Code;
  std::optional<abi::CodeRecord> Record =
      abi::unpack<abi::CodeRecord>(contentsOf(pathOfRecord(Code)));
  if (Record && !Record->Ptx.empty())
    return std::move(Record->Ptx);
  if (Record && Record->LinkInputs.size() == 1)
    return recordedPtxOr(std::move(Record->LinkInputs[0]));
  return Code;
}

} // namespace warpheat::driver
