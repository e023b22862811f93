#ifndef WARPHEAT_RUNTIME_LINUX_SAVEALL_H
#define WARPHEAT_RUNTIME_LINUX_SAVEALL_H

namespace warpheat::runtime {

/// What an executable or library offers to the others, through its note of
/// abi::RuntimeKind::Signals. It is all null until its constructor has run.
struct HostPart {
  void (*SaveCounts)();
  /// True if it has the thread that waits for signals.
  bool (*HasSaver)();
  /// Wakes that thread.
  void (*Handler)(int Signal);
  /// Sets the handler, if the signal's default action would lose the counts.
  void (*ReplaceDefault)(int Signal);
};

/// Saves the host's counts of this executable or library alone.
void saveHostCounts();

/// Has LLVM's runtime save them after all exit handlers that are added later.
/// By itself it does so before the destructors of global variables have run.
void saveHostCountsLast();

/// Saves the host's and the devices' counts of the whole process, which must
/// then end: no kernel can be launched afterwards.
void saveAllCounts();

} // namespace warpheat::runtime

#endif
