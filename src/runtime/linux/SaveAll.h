#ifndef WARPHEAT_RUNTIME_LINUX_SAVEALL_H
#define WARPHEAT_RUNTIME_LINUX_SAVEALL_H

namespace warpheat::runtime {

/// The functions that an executable or library offers to the others, through
/// its note of abi::RuntimeKind::Signals. All are null until its constructor
/// has run.
struct HostCallbacks {
  void (*SaveCounts)();
  /// Returns true if this binary has the thread that waits for signals.
  bool (*HasSaver)();
  /// The signal handler, which wakes that thread.
  void (*Handler)(int Signal);
  /// Sets the handler, if the signal's default action would lose the counts.
  void (*ReplaceDefault)(int Signal);
};

/// Saves the host's counts of this executable or library alone.
void saveHostCounts();

/// Makes LLVM's runtime save the host's counts after all exit handlers that are
/// added later. By default it saves them before the destructors of global
/// variables have run.
void saveHostCountsLast();

/// Saves the host's and the devices' counts of the whole process, which must
/// then end: no kernel can be launched afterwards.
void saveAllCounts();

} // namespace warpheat::runtime

#endif
