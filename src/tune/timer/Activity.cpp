#include "tune/timer/Activity.h"

#include "tune/timer/Gate.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace warpheat {

Activity &activity() {
  static auto *Instance = new Activity;
  return *Instance;
}

static void CUPTIAPI onBufferRequested(uint8_t **Buffer, size_t *Size,
                                       size_t *MaxRecords) {
  *Size = 4 << 20;
  *Buffer = static_cast<uint8_t *>(std::malloc(*Size));
  *MaxRecords = 0;
}

static void add(const CUpti_ActivityKernel8 &Kernel) {
  if (Kernel.end <= Kernel.start ||
      std::strcmp(Kernel.name, DigestKernelName) == 0)
    return;
  Total &Sum =
      activity()
          .ByKernel[Kernel.name][{Kernel.gridX, Kernel.gridY, Kernel.gridZ,
                                  Kernel.blockX, Kernel.blockY, Kernel.blockZ}];
  Sum.add(Kernel.end - Kernel.start);
  activity().SinceReplay.add(Kernel.end - Kernel.start);
}

static void add(const CUpti_ActivityMemory3 &Memory) {
  const uint64_t Address = Memory.address;
  if (Memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ||
      Memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC)
    activity().Allocated[static_cast<int>(Memory.deviceId)].insert(Address);
  else if (Memory.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_ARRAY)
    activity().AllocatedForAll.insert(Address);
}

static void CUPTIAPI onBufferCompleted(CUcontext /*Context*/,
                                       uint32_t /*Stream*/, uint8_t *Buffer,
                                       size_t /*Size*/, size_t Filled) {
  const std::scoped_lock Guard(activity().Lock);
  CUpti_Activity *Record = nullptr;
  // Later versions of the records only add to their ends.
  while (cuptiActivityGetNextRecord(Buffer, Filled, &Record) == CUPTI_SUCCESS) {
    if (Record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      add(*reinterpret_cast<CUpti_ActivityKernel8 *>(Record));
    else if (Record->kind == CUPTI_ACTIVITY_KIND_MEMORY2)
      add(*reinterpret_cast<CUpti_ActivityMemory3 *>(Record));
  }
  std::free(Buffer);
}

std::unique_lock<std::mutex> catchUp() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return std::unique_lock(activity().Lock);
}

/// Returns true if other processes may have mapped the same host memory.
static bool isInSharedMapping(uint64_t Address) {
  std::ifstream Mappings("/proc/self/maps");
  uint64_t Start = 0;
  uint64_t End = 0;
  char Dash = 0;
  std::string Rest;
  while (std::getline(Mappings >> std::hex >> Start >> Dash >> End, Rest))
    if (Address >= Start && Address < End)
      return Rest.at(4) == 's';
  return false;
}

/// Records what a finished API call means for rehearsals. Calls are matched by
/// name without the prefix, which covers cudart, the driver, and all versions
/// of a call. Each parameter that is read here fills a 64-bit word.
static void noteCall(const CUpti_CallbackData &Call) {
  std::string_view Name = Call.functionName;
  Name.remove_prefix(Name.starts_with("cuda") ? 4 : 2);
  auto IsAny = [&](std::initializer_list<std::string_view> Starts) {
    return std::ranges::any_of(Starts, [&](std::string_view Start) {
      return Name.starts_with(Start);
    });
  };
  auto Parameter = [&](unsigned Index) {
    return static_cast<const uint64_t *>(Call.functionParams)[Index];
  };
  const bool Begins = IsAny({"StreamBeginCapture"}) &&
                      *static_cast<int *>(Call.functionReturnValue) == 0;
  if (Begins || IsAny({"StreamEndCapture"}))
    gate().noteCapture(*static_cast<void *const *>(Call.functionParams),
                       Begins);

  const std::scoped_lock Guard(activity().Lock);
  if (Call.context && IsAny({"Launch", "GraphLaunch", "Memcpy", "Memset"}))
    activity().Contexts.insert(Call.context);
  if (Name == "MemMap" || IsAny({"MemHostRegister", "HostRegister"}))
    activity().AllocatedForAll.insert(Parameter(0));
  if (IsAny({"MemHostRegister", "HostRegister"}) &&
      isInSharedMapping(Parameter(0)))
    activity().Exported.insert(Parameter(0));
  if (IsAny({"IpcGetMemHandle", "MemPoolExportPointer"}))
    activity().Exported.insert(Parameter(1));
  // Programs make this call before they register memory with a network card.
  if (IsAny({"PointerSetAttribute"}))
    activity().Exported.insert(Parameter(2));
  activity().HasImports |= IsAny(
      {"IpcOpenMemHandle", "CtxEnablePeerAccess", "DeviceEnablePeerAccess",
       "MemPoolSetAccess", "MemPoolImport", "MemImport", "ImportExternalMemory",
       "GraphicsMapResources", "GraphAddMemAllocNode"});
}

static void CUPTIAPI onCallback(void * /*Subscriber*/,
                                CUpti_CallbackDomain Domain,
                                CUpti_CallbackId Id, const void *Data) {
  if (Domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const std::scoped_lock Guard(activity().Lock);
    if (Id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
      activity().Contexts.erase(
          static_cast<const CUpti_ResourceData *>(Data)->context);
    return;
  }
  const auto &Call = *static_cast<const CUpti_CallbackData *>(Data);
  if (Call.callbackSite == CUPTI_API_ENTER)
    return gate().enter();
  noteCall(Call);
  gate().leave();
}

CUptiResult watchProgram(bool Rehearses) {
  activity();
  CUptiResult Result =
      cuptiActivityRegisterCallbacks(onBufferRequested, onBufferCompleted);
  auto CallIfOk = [&](auto *Call, auto... Arguments) {
    if (Result == CUPTI_SUCCESS)
      Result = Call(Arguments...);
  };
  CallIfOk(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (!Rehearses)
    return Result;
  CallIfOk(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMORY2);
  CUpti_SubscriberHandle Subscriber = nullptr;
  CallIfOk(cuptiSubscribe, &Subscriber, onCallback, nullptr);
  for (const CUpti_CallbackDomain Domain :
       {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API,
        CUPTI_CB_DOMAIN_RESOURCE})
    CallIfOk(cuptiEnableDomain, 1U, Subscriber, Domain);
  return Result;
}

} // namespace warpheat
