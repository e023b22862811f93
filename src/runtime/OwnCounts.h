// The modules of this executable or shared library, and the devices on which
// they may have counts. Callers hold the process's lock.

#ifndef WARPHEAT_RUNTIME_OWNCOUNTS_H
#define WARPHEAT_RUNTIME_OWNCOUNTS_H

#include "runtime/Drain.h"

namespace warpheat::runtime {

/// As __warpheat_register_v3.
void addOwn(abi::HostModule *Module, bool HasKernels,
            const char *DefaultPattern);

// These two are settled by the first constructor, and need no lock.
bool hasPattern();
bool isContinuous();

/// As noteLoaded. The modules of one handle are added together.
void addLoaded(const void *Handle, const void *Symbol, int Device);
void removeLoaded(const void *Handle, bool Drains);

bool hasUnsaved();

/// True under `cover`, until prepareOwn has run. It needs no lock.
bool needsPreparing();
/// Does prepareForSignal, but only if no kernel has been launched, since one
/// might be waiting for the host.
void prepareOwn(int Device, bool IsIdle);

/// True if an exit handler is now needed.
bool noteOwnLaunch(int Device);
/// For that handler. False in a forked child, which inherits the handler but
/// not the devices.
bool takeExitDuty();

/// False if counts were lost.
bool drainOwn(const Occasion &Given);

} // namespace warpheat::runtime

#endif
