#ifndef WARPHEAT_CPU_RUN_INTERRUPT_H
#define WARPHEAT_CPU_RUN_INTERRUPT_H

namespace warpheat::cpu {

/// Lets interruptKernels reach the calling host thread, while this lives.
class Interruptible {
public:
  Interruptible();
  Interruptible(const Interruptible &) = delete;
  ~Interruptible();
};

/// For a program that a signal is ending. Stops the launch that is running, and
/// returns once its counts are saved. Later launches stop at once.
void interruptKernels();
bool isInterrupted();

} // namespace warpheat::cpu

#endif
