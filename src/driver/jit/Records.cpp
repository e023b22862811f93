#include "driver/jit/Records.h"

#include "driver/Files.h"
#include "driver/RunJob.h"

#include <map>
#include <mutex>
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

static std::mutex Lock;

/// Maps the record of each output that the program has yet to load or link to a
/// hash of its lines. It is never destroyed, since destructors may compile.
static std::map<std::string, size_t> &unusedOutputs() {
  static auto &Outputs = *new std::map<std::string, size_t>;
  return Outputs;
}

void noteUse(const std::string &Code) {
  const std::scoped_lock Held(Lock);
  if (!unusedOutputs().empty())
    unusedOutputs().erase(pathOfRecord(Code));
}

/// If this fails, the module is reported as having no PTX when it is loaded.
void writeRecord(const std::string &Code, abi::CodeRecord Record) {
  if (Code.empty())
    return;
  const std::string Path = pathOfRecord(Code);
  if (mode() == abi::DriverMode::Cover) {
    const size_t Lines = abi::hashOf(Record.PtxWithLines);
    const std::scoped_lock Held(Lock);
    Record.IsAmbiguous =
        unusedOutputs().try_emplace(Path, Lines).first->second != Lines;
    writeAtomically(abi::inProcess(Path, getpid()), abi::pack(Record));
  }
  writeAtomically(Path, abi::pack(std::move(Record)));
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
