#ifndef WARPHEAT_CPU_RUN_FAULTS_H
#define WARPHEAT_CPU_RUN_FAULTS_H

namespace warpheat::cpu {

/// From now on a bad address in device code fails the kernel, as on a GPU, and
/// not the process. Faults in host code go where they went before.
void catchFaults();

} // namespace warpheat::cpu

#endif
