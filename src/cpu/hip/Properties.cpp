// The properties that a device reports to HIP. It has the architecture and the
// wave width that the program was compiled for.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Limits.h"
#include "cpu/cudart/Registry.h"
#include "cpu/hip/Hip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace warpheat::cpu::hip {
namespace {

/// A member's offsets in hipDeviceProp_t: before ROCm 6, and from ROCm 6 on.
using Offsets = std::array<unsigned, 2>;

struct Property {
  int Attribute;
  Offsets Offset;
  unsigned Value;
};

} // namespace

static constexpr Offsets TotalMemory = {256, 288};
static constexpr Offsets Architecture = {396, 1160};
static constexpr Offsets End = {792, 1472};
static constexpr StringLiteral DeviceName = "Warpheat CPU device";

static StringRef architecture() {
  const Image *Code = firstHipImage();
  return Code ? Code->architecture() : "gfx90a";
}

static std::vector<Property> properties() {
  const Image *Code = firstHipImage();
  // After "gfx", the last two digits are the minor version and the stepping.
  const StringRef Version = architecture().drop_front(3).drop_back();
  unsigned Major = 0;
  Version.drop_back().getAsInteger(10, Major);
  return {{3, {388, 400}, 1},         // CanMapHostMemory
          {5, {308, 348}, 2'100'000}, // ClockRate
          {9, {780, 676}, 1},         // ConcurrentManagedAccess
          {10, {656, 688}, 1},        // CooperativeLaunch
          {19, {340, 616}, 4 << 20},  // L2CacheSize
          {23, {328, 360}, Major},
          {24, {772, 652}, 1}, // ManagedMemory
          {26, {284, 324}, MaxBlockSize.X},
          {27, {288, 328}, MaxBlockSize.Y},
          {28, {292, 332}, MaxBlockSize.Z},
          {29, {296, 336}, MaxGridSize.X},
          {30, {300, 340}, MaxGridSize.Y},
          {31, {304, 344}, MaxGridSize.Z},
          {56, {280, 320}, MaxThreadsPerBlock},
          {57, {344, 624}, MaxThreadsPerMultiprocessor},
          {59, {316, 612}, 8192},                          // MemoryBusWidth
          {60, {312, 608}, 1'300'000},                     // MemoryClockRate
          {61, {332, 364}, hexDigitValue(Version.back())}, // Minor
          {63, {336, 388}, NumMultiprocessors},
          {71, {272, 304}, RegistersPerMultiprocessor},
          {74, {264, 296}, AmdSharedPerBlock},
          {83, {320, 352}, INT32_MAX}, // TotalConstantMemory
          {87, {276, 308}, Code ? Code->vendor().WarpWidth : 64},
          {10002, {376, 1416}, AmdSharedPerBlock}};
}

cudaError_t getAttribute(int *Result, int Attribute, int Ordinal) {
  if (const cudaError_t Failure = checkDevice(Ordinal))
    return record(Failure);
  const auto Lock = lockRuntime();
  unsigned Value = 0;
  for (const Property &Entry : properties())
    Value = Entry.Attribute == Attribute ? Entry.Value : Value;
  return record(store(Result, static_cast<int>(Value)));
}

static cudaError_t getProperties(char *To, int Ordinal, unsigned Layout) {
  if (const cudaError_t Failure =
          To ? checkDevice(Ordinal) : cudaErrorInvalidValue)
    return record(Failure);
  const auto Lock = lockRuntime();
  std::memset(To, 0, End[Layout]);
  copy(DeviceName, To);
  copy(architecture(), To + Architecture[Layout]);
  support::endian::write64le(To + TotalMemory[Layout], totalMemory());
  for (const Property &Entry : properties())
    support::endian::write32le(To + Entry.Offset[Layout], Entry.Value);
  return cudaSuccess;
}

cudaError_t getProperties5(char *Properties, int Ordinal) {
  return getProperties(Properties, Ordinal, 0);
}

cudaError_t getProperties6(char *Properties, int Ordinal) {
  return getProperties(Properties, Ordinal, 1);
}

cudaError_t getName(char *Name, int Capacity, int Ordinal) {
  if (const cudaError_t Failure = checkDevice(Ordinal))
    return record(Failure);
  return record(invalidUnless(
      Name && Capacity > 0 &&
      std::snprintf(Name, Capacity, "%s", DeviceName.str().c_str()) > 0));
}

} // namespace warpheat::cpu::hip
