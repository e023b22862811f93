#include "runtime/System.h"

#include "runtime/FileName.h"
#include "runtime/windows/Kernel32.h"

namespace warpheat::runtime::os {

unsigned processId() { return GetCurrentProcessId(); }

uint64_t processStamp() {
  uint64_t Times[4] = {};
  GetProcessTimes(GetCurrentProcess(), Times, Times + 1, Times + 2, Times + 3);
  return (uint64_t{processId()} << 32) | static_cast<uint32_t>(Times[0]);
}

/// Linkers there do not agree on symbols that may be missing.
bool findHostSignature(uint64_t & /*Signature*/) { return false; }

/// Only `optimize` needs it, which does not run there.
void *findInLoaded(const char * /*Path*/, const char * /*Name*/) {
  return nullptr;
}

uint64_t milliseconds() { return GetTickCount64(); }
void yieldToOthers() { SwitchToThread(); }

void hostName(char *Name, unsigned Room) {
  constexpr int FullDnsName = 3;
  GetComputerNameExA(FullDnsName, Name, &Room);
}

void makeFolder(const char *Path) { CreateDirectoryA(Path, nullptr); }

char *absolutePath(const char *Path) {
  auto *Full = static_cast<char *>(calloc(1, MaxPath));
  if (Full)
    GetFullPathNameA(Path, MaxPath, Full, nullptr);
  return Full;
}

/// A DLL's exit handlers run after all other threads have been ended, HIP's
/// too, unless it is unloaded earlier. The program's own run before that.
Ending endingNow() {
  auto *IsShuttingDown = reinterpret_cast<bool (*)()>(GetProcAddress(
      GetModuleHandleA("ntdll.dll"), "RtlDllShutdownInProgress"));
  if (IsShuttingDown && IsShuttingDown())
    return Ending::None;
  constexpr uint32_t ByAddressUncounted = 6;
  void *Own = nullptr;
  GetModuleHandleExA(ByAddressUncounted, reinterpret_cast<void *>(endingNow),
                     &Own);
  return Own == GetModuleHandleA(nullptr) ? Ending::All : Ending::Own;
}

static bool isMine(const NativeMutex &Held) {
  return __atomic_load_n(&Held.Owner, __ATOMIC_RELAXED) == GetCurrentThreadId();
}

static void lockAlone(NativeMutex &Held) {
  AcquireSRWLockExclusive(&Held.Lock);
  __atomic_store_n(&Held.Owner, GetCurrentThreadId(), __ATOMIC_RELAXED);
}

static void unlockAlone(NativeMutex &Held) {
  __atomic_store_n(&Held.Owner, 0, __ATOMIC_RELAXED);
  ReleaseSRWLockExclusive(&Held.Lock);
}

void Mutex::reset() { Native = {}; }

bool Mutex::lock() {
  if (isMine(Native))
    return false;
  lockAlone(Native);
  return true;
}

void Mutex::unlock() { unlockAlone(Native); }

void SharedMutex::reset() { Native = {}; }
void SharedMutex::lock() { lockAlone(Native); }
void SharedMutex::lockShared() { AcquireSRWLockShared(&Native.Lock); }

void SharedMutex::unlock() {
  if (isMine(Native))
    unlockAlone(Native);
  else
    ReleaseSRWLockShared(&Native.Lock);
}

} // namespace warpheat::runtime::os
