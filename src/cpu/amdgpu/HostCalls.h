#ifndef WARPHEAT_CPU_AMDGPU_HOSTCALLS_H
#define WARPHEAT_CPU_AMDGPU_HOSTCALLS_H

namespace warpheat::cpu::amdgpu {

void *hostCallBuffer();
/// Answers every call that waits in it.
void serveHostCalls();

} // namespace warpheat::cpu::amdgpu

#endif
