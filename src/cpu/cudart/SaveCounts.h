#ifndef WARPHEAT_CPU_CUDART_SAVECOUNTS_H
#define WARPHEAT_CPU_CUDART_SAVECOUNTS_H

namespace warpheat::cpu {

/// Has the program write the counts of all devices. This is for a thread that
/// is stopping the program, and gives up that thread's lock on the runtime.
void saveDeviceCounts();

/// Saves the counts of the modules that the program has loaded through the
/// driver, before a call of the runtime takes them away.
void saveLoadedCounts();

} // namespace warpheat::cpu

#endif
