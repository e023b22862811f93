#ifndef WARPHEAT_CPU_AMDGPU_HOSTCALLS_H
#define WARPHEAT_CPU_AMDGPU_HOSTCALLS_H

namespace warpheat::cpu::amdgpu {

void *hostCallBuffer();
/// Serves every call that is waiting in the buffer.
void serveHostCalls();

} // namespace warpheat::cpu::amdgpu

#endif
