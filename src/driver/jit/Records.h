// Writes and reads the files of abi/CodeRecords.h, inside the user's program.

#ifndef WARPHEAT_DRIVER_JIT_RECORDS_H
#define WARPHEAT_DRIVER_JIT_RECORDS_H

#include "abi/CodeRecords.h"

namespace warpheat::driver {

/// Returns true if this run's job asks for records, and the code at \p Caller
/// is not in one of NVIDIA's libraries.
bool recordsCallsFrom(const void *Caller);

bool hasRecord(const std::string &Code);
/// Does nothing if \p Code is empty.
void writeRecord(const std::string &Code, abi::CodeRecord Record);
/// Notes that the program has loaded or linked \p Code.
void noteUse(const std::string &Code);

/// Returns the PTX that \p Code was made from, if the records have it in one
/// piece. Otherwise it returns \p Code.
std::string recordedPtxOr(std::string Code);

} // namespace warpheat::driver

#endif
