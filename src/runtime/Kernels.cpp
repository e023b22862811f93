#include "runtime/Kernels.h"

#include "abi/RunJob.h"

namespace warpheat::runtime {

static constexpr unsigned BucketBits = 12;
static abi::Kernel *Buckets[1 << BucketBits];
static bool LogsLaunches;
static bool Rehearses;

static abi::Kernel *&bucketOf(const void *Stub) {
  constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
  return Buckets[(reinterpret_cast<uintptr_t>(Stub) * GoldenRatio) >>
                 (64 - BucketBits)];
}

static const char *nonEmptyVariable(const char *Name) {
  const char *Value = getenv(Name);
  return Value && *Value ? Value : nullptr;
}

/// Keeps none of the job's memory, which would leak if this runtime is in a
/// library that the program unloads.
static void followJob(const abi::Kernel &Kernel) {
  abi::JobReader Reader;
  const auto Job = Reader.viewInherited<abi::RunJobView>(abi::RunJobVariable);
  Rehearses |= Job.Rehearses;
  const char *Number = nonEmptyVariable("WARPHEAT_DEBUG_CANDIDATE");
  for (uint32_t I = 0; I < Kernel.NumVariants; ++I) {
    abi::Variant &Variant = Kernel.Variants[I];
    if (Job.SelectsVariants)
      Variant.Enabled = Job.Variants.contains(Variant.Id);
    else if (Number)
      Variant.Enabled = strtoul(Number, nullptr, 10) == Variant.Number;
  }
  Reader.close();
}

void addKernel(abi::Kernel &Added) {
  const char *Log = nonEmptyVariable("WARPHEAT_LOG");
  LogsLaunches = Log && strcmp(Log, "launches") == 0;

  // A template's stub is shared by the files that instantiate it, and the API
  // does not say whose device code it launches.
  if (abi::Kernel *First = findKernel(Added.Stub)) {
    First->GenericOnly |= First->NamesVariables | Added.NamesVariables;
    return;
  }
  if (Added.NumVariants != 0)
    followJob(Added);
  Added.Next = bucketOf(Added.Stub);
  __atomic_store_n(&bucketOf(Added.Stub), &Added, __ATOMIC_RELEASE);
}

abi::Kernel *findKernel(const void *Stub) {
  abi::Kernel *Kernel = __atomic_load_n(&bucketOf(Stub), __ATOMIC_ACQUIRE);
  while (Kernel && Kernel->Stub != Stub)
    Kernel = Kernel->Next;
  return Kernel;
}

abi::Kernel *nextKernel(const abi::Kernel *After) {
  if (After && After->Next)
    return After->Next;
  for (abi::Kernel **Bucket = After ? &bucketOf(After->Stub) + 1 : Buckets;
       Bucket != Buckets + (1 << BucketBits); ++Bucket)
    if (*Bucket)
      return *Bucket;
  return nullptr;
}

void forgetPreparation(const abi::Kernel &Changed) {
  for (uint32_t I = 0; I < Changed.NumVariants; ++I)
    __atomic_store_n(&Changed.Variants[I].Prepared, 0, __ATOMIC_RELEASE);
}

bool rehearses() { return Rehearses; }

void logLaunch(const abi::Kernel &Launched, const abi::Variant *Chosen) {
  if (LogsLaunches)
    WARPHEAT_WARN("launch %s -> %s%s", Launched.Name,
                  Chosen ? "variant " : "generic", Chosen ? Chosen->Name : "");
}

} // namespace warpheat::runtime
