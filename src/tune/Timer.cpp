// A library that CUDA loads into the timed program, which it finds through
// CUDA_INJECTION64_PATH. It adds up each kernel's time from CUPTI, and at exit
// writes a line of "nanoseconds launches grid block name" for each shape of
// each.

#include "tune/TimerProtocol.h"

#include <cupti.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <unistd.h>

namespace {

struct Total {
  uint64_t Nanoseconds = 0;
  uint64_t Launches = 0;
};

struct Totals {
  std::mutex Lock;
  std::map<std::string, std::map<std::array<int, 6>, Total>> ByKernel;
  pid_t Process = getpid();
};

} // namespace

/// Never destroyed, since CUPTI's thread outlives static objects.
static Totals &totals() {
  static auto *All = new Totals;
  return *All;
}

static void CUPTIAPI lendBuffer(uint8_t **Buffer, size_t *Size,
                                size_t *MaxRecords) {
  *Size = 4 << 20;
  *Buffer = static_cast<uint8_t *>(std::malloc(*Size));
  *MaxRecords = 0;
}

static void CUPTIAPI takeBuffer(CUcontext /*Context*/, uint32_t /*Stream*/,
                                uint8_t *Buffer, size_t /*Size*/,
                                size_t Filled) {
  const std::scoped_lock Guard(totals().Lock);
  CUpti_Activity *Record = nullptr;
  while (cuptiActivityGetNextRecord(Buffer, Filled, &Record) == CUPTI_SUCCESS) {
    // Later versions of the record only add to its end.
    const auto *Kernel = reinterpret_cast<CUpti_ActivityKernel8 *>(Record);
    if (Record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
        Kernel->end <= Kernel->start)
      continue;
    Total &Sum =
        totals().ByKernel[Kernel->name]
                         [{Kernel->gridX, Kernel->gridY, Kernel->gridZ,
                           Kernel->blockX, Kernel->blockY, Kernel->blockZ}];
    Sum.Nanoseconds += Kernel->end - Kernel->start;
    ++Sum.Launches;
  }
  std::free(Buffer);
}

static void writeTotals() {
  const char *Folder = std::getenv(warpheat::TimesFolderVariable);
  if (!Folder || totals().Process != getpid())
    return;
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

  const std::scoped_lock Guard(totals().Lock);
  const std::string Path =
      Folder + ("/" + std::to_string(getpid())) + warpheat::TimesSuffix;
  FILE *Out = std::fopen(Path.c_str(), "a");
  if (Out)
    for (const auto &[Name, ByShape] : totals().ByKernel)
      for (const auto &[Shape, Sum] : ByShape)
        (void)std::fprintf(
            Out, "%" PRIu64 " %" PRIu64 " %d %d %d %d %d %d %s\n",
            Sum.Nanoseconds, Sum.Launches, Shape[0], Shape[1], Shape[2],
            Shape[3], Shape[4], Shape[5], Name.c_str());
  if (!Out || std::fclose(Out) != 0)
    std::perror(("warpheat: cannot write " + Path).c_str());
}

// NOLINTNEXTLINE(readability-identifier-naming): CUDA looks for this name.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  totals();
  CUptiResult Result = cuptiActivityRegisterCallbacks(lendBuffer, takeBuffer);
  if (Result == CUPTI_SUCCESS)
    Result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (Result == CUPTI_SUCCESS)
    return std::atexit(writeTotals) == 0 ? 1 : 0;
  const char *Cause = "";
  cuptiGetResultString(Result, &Cause);
  (void)std::fprintf(stderr, "warpheat: CUPTI cannot time kernels: %s\n",
                     Cause);
  return 0;
}
