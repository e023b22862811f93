// Choosing, configuring and resetting devices, and each thread's last error.

#include "cpu/cudart/Device.h"

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Arrays.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/cudart/SaveCounts.h"
#include "cpu/run/Stop.h"
#include "cpu/texture/Handles.h"

#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <pthread.h>

using namespace llvm;
using namespace warpheat::cpu;

static constexpr unsigned MaxDevices = 64;

static thread_local int CurrentDevice = 0;
static thread_local cudaError_t LastError = cudaSuccess;
static std::array<Device, MaxDevices> Devices;
/// As with a GPU, a child of a process that used the device cannot use it.
static bool Forked = false;
static std::atomic<bool> UsesRuntime = false;
static thread_local bool ReadsCounts = false;

namespace warpheat::cpu {

static std::mutex RuntimeLock;
static thread_local unsigned TimesLocked = 0;

void RuntimeMutex::lock() {
  if (TimesLocked++ == 0)
    RuntimeLock.lock();
}

void RuntimeMutex::unlock() {
  if (--TimesLocked == 0)
    RuntimeLock.unlock();
}

void RuntimeMutex::unlockAll() {
  if (std::exchange(TimesLocked, 0) != 0)
    RuntimeLock.unlock();
}

std::unique_lock<RuntimeMutex> lockRuntime() {
  static RuntimeMutex Mutex;
  return std::unique_lock(Mutex);
}

bool usesRuntime() { return UsesRuntime; }
void noteRuntimeCall() { UsesRuntime = true; }

int currentDevice() { return CurrentDevice; }

int numDevices() {
  static const int Count = [] {
    const StringRef Text = std::getenv("WARPHEAT_CPU_DEVICES");
    unsigned Parsed = 1;
    if (!Text.empty() && (!to_integer(Text, Parsed, 10) || Parsed > MaxDevices))
      stopAtOnce("WARPHEAT_CPU_DEVICES is '" + Text +
                 "'; give a number from 0 to " + Twine(MaxDevices));
    pthread_atfork(nullptr, nullptr, [] { Forked = true; });
    saveCountsOnStop(saveDeviceCounts);
    return static_cast<int>(Parsed);
  }();
  return Count;
}

cudaError_t checkDevice(int Ordinal) {
  if (Forked)
    return cudaErrorInitializationError;
  if (numDevices() == 0)
    return cudaErrorNoDevice;
  return Ordinal >= 0 && Ordinal < numDevices() ? cudaSuccess
                                                : cudaErrorInvalidDevice;
}

cudaError_t record(cudaError_t Result) {
  if (Result != cudaSuccess)
    LastError = Result;
  return Result;
}

cudaError_t onDevice(function_ref<cudaError_t(Device &)> Body) {
  if (const cudaError_t Failure = checkDevice(CurrentDevice))
    return record(Failure);
  const auto Lock = lockRuntime();
  Device &Current = Devices[CurrentDevice];
  Current.Ordinal = CurrentDevice;
  const bool Fails = Current.Failure && !(ReadsCounts && Current.KeepsCounts);
  return record(Fails ? Current.Failure : Body(Current));
}

cudaError_t forDevice(int Ordinal, function_ref<cudaError_t()> Body) {
  const cudaError_t Failure = checkDevice(Ordinal);
  const auto Lock = lockRuntime();
  return record(Failure ? Failure : Body());
}

cudaError_t checkContext() {
  return onDevice([](Device &) { return cudaSuccess; });
}

void resetDevice() {
  const auto Lock = lockRuntime();
  Device &Current = Devices[CurrentDevice];
  static_cast<Context &>(Current) = Context();
  ++Current.Resets;
  texture::removeObjectsOf(CurrentDevice);
  releaseArraysOf(CurrentDevice);
  releaseAllOf(CurrentDevice);
  for (const auto &[Code, Loaded] : Current.Programs)
    if (!Code->vendor().IsAmd)
      Loaded->resetVariables();
}

} // namespace warpheat::cpu

int warpheatReadCounts(int Reads) {
  ReadsCounts = Reads != 0;
  return 0;
}

cudaError_t cudaPeekAtLastError() { return LastError; }

cudaError_t cudaGetLastError() { return std::exchange(LastError, cudaSuccess); }

cudaError_t cudaGetDeviceCount(int *Count) {
  const cudaError_t Failure = store(Count, numDevices());
  return record(Failure ? Failure : checkDevice(0));
}

cudaError_t cudaGetDevice(int *Ordinal) {
  const cudaError_t Failure = checkDevice(CurrentDevice);
  return record(Failure ? Failure : store(Ordinal, CurrentDevice));
}

cudaError_t cudaSetDevice(int Ordinal) {
  const cudaError_t Failure = checkDevice(Ordinal);
  if (!Failure)
    CurrentDevice = Ordinal;
  return record(Failure);
}

cudaError_t cudaChooseDevice(int *Ordinal,
                             const cudaDeviceProp * /*Properties*/) {
  return onDevice([&](Device &) { return store(Ordinal, 0); });
}

cudaError_t cudaDeviceSynchronize() {
  return onDevice([](Device &) { return checkWait(std::nullopt); });
}

cudaError_t cudaDeviceReset() {
  if (const cudaError_t Failure = checkDevice(CurrentDevice))
    return record(Failure);
  saveLoadedCounts();
  resetDevice();
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned Flags) {
  return onDevice([&](Device &Dev) { return store(&Dev.Flags, Flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned *Flags) {
  return onDevice(
      [&](Device &Dev) { return store(Flags, Dev.Flags | cudaDeviceMapHost); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache Cache) {
  return onDevice([&](Device &Dev) { return store(&Dev.Cache, Cache); });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *Cache) {
  return onDevice([&](Device &Dev) { return store(Cache, Dev.Cache); });
}

#if CUDART_VERSION >= 12000
cudaError_t cudaInitDevice(int Ordinal, unsigned /*DeviceFlags*/,
                           unsigned /*Flags*/) {
  return record(checkDevice(Ordinal));
}
#endif

cudaError_t cudaDeviceSetLimit(cudaLimit Limit, size_t Value) {
  return onDevice(
      [&](Device &Dev) { return store(&Dev.Limits[Limit], Value); });
}

cudaError_t cudaDeviceGetLimit(size_t *Value, cudaLimit Limit) {
  return onDevice([&](Device &Dev) { return store(Value, Dev.Limits[Limit]); });
}

cudaError_t cudaDeviceCanAccessPeer(int *CanAccess, int Ordinal, int Peer) {
  const cudaError_t Failure = std::max(checkDevice(Ordinal), checkDevice(Peer));
  return record(Failure ? Failure : store(CanAccess, Ordinal != Peer));
}

cudaError_t cudaDeviceEnablePeerAccess(int Peer, unsigned /*Flags*/) {
  return onDevice([&](Device &Dev) {
    return Peer == Dev.Ordinal ? cudaErrorInvalidDevice : checkDevice(Peer);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int Peer) {
  return cudaDeviceEnablePeerAccess(Peer, 0);
}

cudaError_t cudaRuntimeGetVersion(int *Version) {
  return record(store(Version, CUDART_VERSION));
}

cudaError_t cudaDriverGetVersion(int *Version) {
  return cudaRuntimeGetVersion(Version);
}
