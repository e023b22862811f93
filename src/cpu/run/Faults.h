#ifndef WARPHEAT_CPU_RUN_FAULTS_H
#define WARPHEAT_CPU_RUN_FAULTS_H

namespace warpheat::cpu {

/// Installs signal handlers so that a bad address in device code fails the
/// kernel, as on a GPU, and not the process. Faults in host code go to the
/// previous handlers.
void catchFaults();

} // namespace warpheat::cpu

#endif
