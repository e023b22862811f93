#ifndef WARPHEAT_CPU_CUDART_SAVECOUNTS_H
#define WARPHEAT_CPU_CUDART_SAVECOUNTS_H

namespace warpheat::cpu {

/// Makes the program write the counts of all devices. It is called by a thread
/// that is stopping the program, and releases that thread's lock on the
/// runtime.
void saveDeviceCounts();

/// Saves the counts of the modules that the program has loaded through the
/// driver, before a call of the runtime discards them.
void saveLoadedCounts();

} // namespace warpheat::cpu

#endif
