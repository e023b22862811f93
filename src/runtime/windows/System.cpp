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

/// Windows linkers do not agree on weak symbols, which this would need.
bool findHostSignature(uint64_t & /*Signature*/) { return false; }

/// Only `optimize` needs this, and it does not run on Windows.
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

/// A DLL's exit handlers run after all other threads have ended, HIP's too,
/// unless the DLL is unloaded earlier. The executable's handlers run while
/// those threads still exist.
ExitScope exitScope() {
  auto *IsShuttingDown = reinterpret_cast<bool (*)()>(GetProcAddress(
      GetModuleHandleA("ntdll.dll"), "RtlDllShutdownInProgress"));
  if (IsShuttingDown && IsShuttingDown())
    return ExitScope::None;
  constexpr uint32_t ByAddressUncounted = 6;
  void *ThisModule = nullptr;
  GetModuleHandleExA(ByAddressUncounted, reinterpret_cast<void *>(exitScope),
                     &ThisModule);
  return ThisModule == GetModuleHandleA(nullptr) ? ExitScope::All
                                                 : ExitScope::Local;
}

static bool isMine(const NativeMutex &Held) {
  return __atomic_load_n(&Held.Owner, __ATOMIC_RELAXED) == GetCurrentThreadId();
}

static void lockExclusive(NativeMutex &Held) {
  AcquireSRWLockExclusive(&Held.Lock);
  __atomic_store_n(&Held.Owner, GetCurrentThreadId(), __ATOMIC_RELAXED);
}

static void unlockExclusive(NativeMutex &Held) {
  __atomic_store_n(&Held.Owner, 0, __ATOMIC_RELAXED);
  ReleaseSRWLockExclusive(&Held.Lock);
}

void Mutex::reset() { Native = {}; }

bool Mutex::lock() {
  if (isMine(Native))
    return false;
  lockExclusive(Native);
  return true;
}

void Mutex::unlock() { unlockExclusive(Native); }

void SharedMutex::reset() { Native = {}; }
void SharedMutex::lock() { lockExclusive(Native); }
void SharedMutex::lockShared() { AcquireSRWLockShared(&Native.Lock); }

void SharedMutex::unlock() {
  if (isMine(Native))
    unlockExclusive(Native);
  else
    ReleaseSRWLockShared(&Native.Lock);
}

} // namespace warpheat::runtime::os
