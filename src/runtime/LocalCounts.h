// The modules of this executable or shared library, and the devices on which
// they may have counts. Callers hold the process's lock.

#ifndef WARPHEAT_RUNTIME_LOCALCOUNTS_H
#define WARPHEAT_RUNTIME_LOCALCOUNTS_H

#include "runtime/Drain.h"

namespace warpheat::runtime {

/// Does this file's part of __warpheat_register_v3.
void addLocalModule(abi::HostModule *Module, bool HasKernels,
                    const char *DefaultPattern);

// The first constructor sets what these two return, so they need no lock.
bool hasPattern();
bool isContinuous();

/// Does this file's part of noteLoaded. The modules of one handle must be added
/// consecutively.
void addLoaded(const void *Handle, const void *Symbol, int Device);
void removeLoaded(const void *Handle, bool Drains);

bool hasUnsaved();

/// Returns true under `cover`, until prepareLocalModules has run. It needs no
/// lock.
bool needsPreparing();
/// Calls prepareForSignal, but only if no kernel has been launched, since a
/// running kernel might be waiting for the host.
void prepareLocalModules(int Device, bool IsIdle);

/// Records a launch, and returns true if an exit handler is now needed.
bool noteLocalLaunch(int Device);
/// Returns true if that exit handler should drain. It should not in a forked
/// child, which inherits the handler but not the devices.
bool claimExitDrain();

/// Drains this binary's modules. Returns false if counts were lost.
bool drainLocal(const DrainRequest &Original);

} // namespace warpheat::runtime

#endif
