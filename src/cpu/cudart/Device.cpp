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

static constexpr unsigned MostDevices = 64;

static thread_local int CurrentDevice = 0;
static thread_local cudaError_t LastError = cudaSuccess;
static std::array<Device, MostDevices> Devices;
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
    const StringRef Wanted = std::getenv("WARPHEAT_CPU_DEVICES");
    unsigned Number = 1;
    if (!Wanted.empty() &&
        (!to_integer(Wanted, Number, 10) || Number > MostDevices))
      stopAtOnce("WARPHEAT_CPU_DEVICES is '" + Wanted +
                 "'; give a number from 0 to " + Twine(MostDevices));
    pthread_atfork(nullptr, nullptr, [] { Forked = true; });
    saveCountsOnStop(saveDeviceCounts);
    return static_cast<int>(Number);
  }();
  return Count;
}

cudaError_t checkDevice(int Number) {
  if (Forked)
    return cudaErrorInitializationError;
  if (numDevices() == 0)
    return cudaErrorNoDevice;
  return Number >= 0 && Number < numDevices() ? cudaSuccess
                                              : cudaErrorInvalidDevice;
}

cudaError_t record(cudaError_t Result) {
  if (Result != cudaSuccess)
    LastError = Result;
  return Result;
}

cudaError_t onDevice(function_ref<cudaError_t(Device &)> Body) {
  if (const cudaError_t Missing = checkDevice(CurrentDevice))
    return record(Missing);
  const auto Held = lockRuntime();
  Device &Current = Devices[CurrentDevice];
  Current.Number = CurrentDevice;
  const bool Fails = Current.Failure && !(ReadsCounts && Current.KeepsCounts);
  return record(Fails ? Current.Failure : Body(Current));
}

cudaError_t forDevice(int Number, function_ref<cudaError_t()> Body) {
  const cudaError_t Missing = checkDevice(Number);
  const auto Held = lockRuntime();
  return record(Missing ? Missing : Body());
}

cudaError_t checkContext() {
  return onDevice([](Device &) { return cudaSuccess; });
}

void resetDevice() {
  const auto Held = lockRuntime();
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
  const cudaError_t Given = give(Count, numDevices());
  return record(Given ? Given : checkDevice(0));
}

cudaError_t cudaGetDevice(int *Number) {
  const cudaError_t Missing = checkDevice(CurrentDevice);
  return record(Missing ? Missing : give(Number, CurrentDevice));
}

cudaError_t cudaSetDevice(int Number) {
  const cudaError_t Missing = checkDevice(Number);
  if (!Missing)
    CurrentDevice = Number;
  return record(Missing);
}

cudaError_t cudaChooseDevice(int *Number, const cudaDeviceProp * /*Wanted*/) {
  return onDevice([&](Device &) { return give(Number, 0); });
}

cudaError_t cudaDeviceSynchronize() {
  return onDevice([](Device &) { return checkWait(std::nullopt); });
}

cudaError_t cudaDeviceReset() {
  if (const cudaError_t Missing = checkDevice(CurrentDevice))
    return record(Missing);
  saveLoadedCounts();
  resetDevice();
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned Flags) {
  return onDevice([&](Device &Own) { return give(&Own.Flags, Flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned *Flags) {
  return onDevice(
      [&](Device &Own) { return give(Flags, Own.Flags | cudaDeviceMapHost); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache Cache) {
  return onDevice([&](Device &Own) { return give(&Own.Cache, Cache); });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *Cache) {
  return onDevice([&](Device &Own) { return give(Cache, Own.Cache); });
}

#if CUDART_VERSION >= 12000
cudaError_t cudaInitDevice(int Number, unsigned /*DeviceFlags*/,
                           unsigned /*Flags*/) {
  return record(checkDevice(Number));
}
#endif

cudaError_t cudaDeviceSetLimit(cudaLimit Limit, size_t Value) {
  return onDevice([&](Device &Own) { return give(&Own.Limits[Limit], Value); });
}

cudaError_t cudaDeviceGetLimit(size_t *Value, cudaLimit Limit) {
  return onDevice([&](Device &Own) { return give(Value, Own.Limits[Limit]); });
}

cudaError_t cudaDeviceCanAccessPeer(int *Can, int Number, int Peer) {
  const cudaError_t Missing = std::max(checkDevice(Number), checkDevice(Peer));
  return record(Missing ? Missing : give(Can, Number != Peer));
}

cudaError_t cudaDeviceEnablePeerAccess(int Peer, unsigned /*Flags*/) {
  return onDevice([&](Device &Own) {
    return Peer == Own.Number ? cudaErrorInvalidDevice : checkDevice(Peer);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int Peer) {
  return cudaDeviceEnablePeerAccess(Peer, 0);
}

cudaError_t cudaRuntimeGetVersion(int *Version) {
  return record(give(Version, CUDART_VERSION));
}

cudaError_t cudaDriverGetVersion(int *Version) {
  return cudaRuntimeGetVersion(Version);
}
