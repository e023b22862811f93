#include "HostDevice.h"

#include "runtime/Backend.h"

#include "llvm/Bitcode/BitcodeWriter.h"

using namespace llvm;

namespace warpheat::test {

static unsigned NumLanes;
static unsigned Lane;
static unsigned Multiprocessor;

StandInTarget::StandInTarget(unsigned WarpSize) : WarpSize(WarpSize) {
  LLVMContext Context;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Module("empty", Context), Out);
}

/// Returns the value of an i1 argument, whose upper bits are undefined.
static bool holds(uint8_t Bit) { return (Bit & 1) != 0; }

void defineDeviceLibrary(orc::LLJIT &Jit) {
  define(Jit, "__warpheat_multiprocessor", +[] { return Multiprocessor; });
  define(
      Jit, "__warpheat_active_lanes",
      +[] { return maskTrailingOnes<uint64_t>(NumLanes); });
  define(Jit, "__warpheat_rank", +[](uint64_t) { return Lane; });
  define(
      Jit, "__warpheat_any", +[](uint64_t, uint8_t Bit) { return holds(Bit); });
  define(
      Jit, "__warpheat_sum_in_hardware",
      +[](uint64_t, uint32_t Value) { return Value * NumLanes; });
  define(
      Jit, "__warpheat_add",
      +[](uint64_t *To, uint64_t Amount) { *To += Amount; });
  define(
      Jit, "__warpheat_add_if",
      +[](uint32_t Word, uint8_t Bit, uint32_t Amount) {
        return holds(Bit) ? Word + Amount : Word;
      });
  define(
      Jit, "__warpheat_add_lanes",
      +[](uint64_t *To, uint8_t Bit) { *To += holds(Bit) ? 1 : 0; });
  define(
      Jit, "__warpheat_add_for_warp",
      +[](uint64_t *To, uint32_t Amount) { *To += Amount; });
  define(Jit, "__warpheat_add_grid", +[](uint64_t *To) { ++*To; });
}

void runWarp(unsigned Lanes, function_ref<void()> Thread) {
  Multiprocessor += 37;
  NumLanes = Lanes;
  for (Lane = 0; Lane < Lanes; ++Lane)
    Thread();
}

std::map<uint64_t, size_t> &allocations() {
  static std::map<uint64_t, size_t> Sizes;
  return Sizes;
}

} // namespace warpheat::test

namespace warpheat::runtime::backend {

ThreadState enterDevice(int /*Device*/) { return {}; }
void leaveDevice(ThreadState /*Before*/) {}
const char *waitForKernels() { return nullptr; }
bool kernelsEndSoon(uint64_t /*Patience*/) { return true; }
bool endsSoon(void * /*Stream*/, uint64_t /*Patience*/) { return true; }
void *createNonBlockingStream() { return nullptr; }
const char *waitFor(void * /*Stream*/) { return nullptr; }

const char *readPointer(const void *Symbol, const char *&Value,
                        void * /*Stream*/) {
  Value = *static_cast<const char *const *>(Symbol);
  return nullptr;
}

const char *read(void *To, const void *From, size_t Bytes, void * /*Stream*/) {
  memcpy(To, From, Bytes);
  return nullptr;
}

const char *zero(void *To, size_t Bytes, void * /*Stream*/) {
  memset(To, 0, Bytes);
  return nullptr;
}

bool isOnCurrentDevice(uint64_t /*Address*/) { return true; }

Allocation allocationAround(uint64_t Address) {
  for (const auto &[Start, Size] : test::allocations())
    if (Address - Start < Size)
      return {Start, Size};
  return {};
}

} // namespace warpheat::runtime::backend
