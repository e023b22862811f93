#include "driver/count/Substitutes.h"

#include "abi/CodeRecords.h"
#include "abi/LoadedModules.h"
#include "driver/Driver.h"
#include "driver/Files.h"
#include "driver/RunJob.h"
#include "driver/Spawn.h"
#include "driver/count/InstrumentedModules.h"
#include "driver/jit/Records.h"
#include "runtime/Backend.h"
#include "runtime/System.h"

#include <mutex>
#include <set>
#include <unistd.h>

namespace warpheat::driver {

/// Returns the compute capability for which a load must have code. Returns zero
/// if it must serve GPUs of several kinds.
static unsigned architectureFor(Scope Serves) {
  if (int Device = 0;
      Serves == Scope::OneContext && SUCCEEDS(cuCtxGetDevice, &Device))
    return architectureOf(Device);
  int NumDevices = 0;
  CALL_REAL(cuDeviceGetCount, &NumDevices);
  for (int Device = 1; Device < NumDevices; ++Device)
    if (architectureOf(Device) != architectureOf(0))
      return 0;
  return architectureOf(0);
}

/// Returns the linked image, or an empty string.
static std::string link(std::vector<std::string> &Parts) {
  void *Link = nullptr;
  if (!SUCCEEDS(cuLinkCreate_v2, 0U, nullptr, nullptr, &Link))
    return "";
  char *Linked = nullptr;
  size_t Size = 0;
  const bool Works =
      std::ranges::all_of(Parts,
                          [&](std::string &Part) {
                            return SUCCEEDS(cuLinkAddData_v2, Link,
                                            static_cast<int>(abi::kindOf(Part)),
                                            Part.data(), Part.size(), "part",
                                            0U, nullptr, nullptr);
                          }) &&
      SUCCEEDS(cuLinkComplete, Link, &Linked, &Size);
  const std::string Result = Works ? std::string(Linked, Size) : "";
  CALL_REAL(cuLinkDestroy, Link);
  return Result;
}

/// Returns the code to load instead, or null. The driver may read it until the
/// process ends, so it is never freed.
static const std::string *substituteFor(const Image &Code, Scope Serves) {
  std::string Bytes = Code.bytes();
  noteUse(Bytes);
  const std::string Request = writeTemporary(
      runJob().TablesFolder + std::string("/request"),
      abi::pack(abi::SubstituteRequest{
          .Image = std::move(Bytes),
          .File = Code.isEmbedded() || Code.isFile() ? Code.path() : "",
          .Architecture = architectureFor(Serves),
          .Process = getpid(),
          .IsForCpu = runtime::backend::isOnCpu(),
          .CountsDivergence = runJob().CountsDivergence}));
  runHidden({runJob().Tool, abi::SubstituteCommand, Request});
  const std::string Answer = Request + abi::SubstituteSuffix;
  auto Parts = abi::unpack<abi::Substitute>(contentsOf(Answer));
  (void)remove(Request.c_str());
  (void)remove(Answer.c_str());
  if (!Parts)
    WARPHEAT_WARN("device counts were lost: a module of %s could not be given "
                  "counters; check the free space in TMPDIR",
                  Code.origin().c_str());
  if (!Parts || Parts->empty())
    return nullptr;
  std::string Linked =
      Parts->size() == 1 ? std::move(Parts->front()) : link(*Parts);
  static std::mutex Lock;
  static auto &Kept = *new std::set<std::string>;
  const std::scoped_lock Held(Lock);
  return Linked.empty() ? nullptr : &*Kept.insert(std::move(Linked)).first;
}

/// `cover` reports a substitute that was made and never loaded.
void *loadSubstitute(const LoadCall &Call, const Image &Code) {
  const std::string *Substitute = substituteFor(Code, Call.Serves);
  void *Handle = nullptr;
  if (!Substitute || Call.LoadInstead(&Handle, Substitute->c_str()) != 0)
    return nullptr;
  addInstrumentedModule(Handle, Call.Serves, *Substitute);
  return Handle;
}

} // namespace warpheat::driver
