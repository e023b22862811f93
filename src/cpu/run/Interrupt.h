#ifndef WARPHEAT_CPU_RUN_INTERRUPT_H
#define WARPHEAT_CPU_RUN_INTERRUPT_H

namespace warpheat::cpu {

/// Lets interruptKernels signal the calling host thread while the object
/// exists.
class Interruptible {
public:
  Interruptible();
  Interruptible(const Interruptible &) = delete;
  ~Interruptible();
};

/// Stops the running launch when a signal is ending the program, and returns
/// once its counts are saved. Later launches stop at once.
void interruptKernels();
bool isInterrupted();

} // namespace warpheat::cpu

#endif
