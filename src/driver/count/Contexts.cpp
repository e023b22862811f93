// The runtime's back end for numbered contexts. It uses only the real driver.

#include "driver/count/Contexts.h"

#include "driver/Driver.h"
#include "runtime/Backend.h"
#include "runtime/Process.h"
#include "runtime/cuda/Waiting.h"

#include <algorithm>
#include <array>
#include <mutex>

using namespace warpheat;
using namespace warpheat::runtime;

namespace {

struct Context {
  /// This is null if the number is free.
  void *Handle = nullptr;
  int Device = 0;
};

} // namespace

static std::mutex Lock;
static std::array<Context, MaxDevices> Contexts;

static Context contextAt(int Number) {
  const std::scoped_lock Held(Lock);
  return Contexts[Number];
}

static std::vector<int> contextsWhere(const auto &Holds) {
  const std::scoped_lock Held(Lock);
  std::vector<int> Numbers;
  for (int Number = 0; Number < MaxDevices; ++Number)
    if (Contexts[Number].Handle && Holds(Contexts[Number]))
      Numbers.push_back(Number);
  return Numbers;
}

/// Returns the context's number, or -1. The caller holds the lock.
static int numberOf(void *Handle) {
  const auto *Found = std::ranges::find(Contexts, Handle, &Context::Handle);
  return Found == Contexts.end() ? -1
                                 : static_cast<int>(Found - Contexts.begin());
}

namespace warpheat::driver {

int numberCurrentContext() {
  Context Current;
  if (!SUCCEEDS(cuCtxGetCurrent, &Current.Handle) || !Current.Handle)
    return -1;
  const std::scoped_lock Held(Lock);
  if (const int Known = numberOf(Current.Handle); Known >= 0)
    return Known;
  const int Free = numberOf(nullptr);
  if (Free < 0 || !SUCCEEDS(cuCtxGetDevice, &Current.Device))
    return -1;
  Contexts[Free] = Current;
  return Free;
}

void forgetContext(int Number) {
  const std::scoped_lock Held(Lock);
  Contexts[Number] = {};
}

std::vector<int> contextsOnDevice(int Device) {
  return contextsWhere(
      [&](const Context &Known) { return Known.Device == Device; });
}

std::vector<int> contextsWithHandle(void *Handle) {
  return contextsWhere(
      [&](const Context &Known) { return Known.Handle == Handle; });
}

uint64_t idOfContext(int Number) {
  uint64_t Id = 0;
  return SUCCEEDS(cuCtxGetId, contextAt(Number).Handle, &Id) ? Id + 1 : 0;
}

} // namespace warpheat::driver

namespace warpheat::runtime::backend {

abi::RuntimeKind kind() { return abi::RuntimeKind::CudaDriver; }

bool isOnCpu() {
  static const bool HasReadCounts = findInDriver("warpheatReadCounts");
  return HasReadCounts;
}

int currentDevice() {
  void *Handle = nullptr;
  if (!SUCCEEDS(cuCtxGetCurrent, &Handle) || !Handle)
    return -1;
  const std::scoped_lock Held(Lock);
  return numberOf(Handle);
}

int deviceOf(void * /*Stream*/) { return currentDevice(); }

/// ThreadState::Device is -1 if the context could not be made current.
ThreadState enterDevice(int Device) {
  constexpr int RelaxedCapture = 2;
  ThreadState Before = {.CaptureMode = RelaxedCapture};
  if (SUCCEEDS(cuCtxPushCurrent_v2, contextAt(Device).Handle))
    Before.Device = Device;
  CALL_REAL(cuThreadExchangeStreamCaptureMode, &Before.CaptureMode);
  allowReadsAfterFailure(true);
  return Before;
}

void leaveDevice(ThreadState Before) {
  allowReadsAfterFailure(false);
  CALL_REAL(cuThreadExchangeStreamCaptureMode, &Before.CaptureMode);
  if (void *Popped = nullptr; Before.Device >= 0)
    CALL_REAL(cuCtxPopCurrent_v2, &Popped);
}

/// This library drains a context before the call that ends it.
bool keepsContext(int /*Device*/, uint64_t /*Context*/) { return true; }

static const char *describe(int Status) {
  const char *Meaning = nullptr;
  if (Status == 0)
    return nullptr;
  return SUCCEEDS(cuGetErrorString, Status, &Meaning) ? Meaning
                                                      : "unknown error";
}

const char *waitForKernels() { return describe(CALL_REAL(cuCtxSynchronize)); }

bool kernelsEndSoon(uint64_t Timeout) { return contextEndsWorkSoon(Timeout); }

const char *waitFor(void *Stream) {
  return describe(CALL_REAL(cuStreamSynchronize, Stream));
}

static const char *finish(int Status, void *Stream) {
  return Status != 0 ? describe(Status) : waitFor(Stream);
}

const char *read(void *To, const void *From, size_t Bytes, void *Stream) {
  return finish(CALL_REAL(cuMemcpyDtoHAsync_v2, To, From, Bytes, Stream),
                Stream);
}

/// Every symbol here is an address on the device.
const char *readPointer(const void *Symbol, const char *&Value, void *Stream) {
  return read(static_cast<void *>(&Value), Symbol, sizeof(Value), Stream);
}

const char *zero(void *To, size_t Bytes, void *Stream) {
  return finish(CALL_REAL(cuMemsetD8Async, To, uint8_t{0}, Bytes, Stream),
                Stream);
}

} // namespace warpheat::runtime::backend
