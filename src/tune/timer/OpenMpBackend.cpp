// Rehearsals with OpenMP. One call of libomptarget maps a region's data, runs
// it, and copies the results back. Around the replays, this file maps that data
// once, as a `target data` construct would. Each replay then finds it on the
// device with its pointers attached, and copies nothing unless a map clause
// says `always`.
//
// To know what else is on the device, this file intercepts the calls that put
// data there.

#include "tune/timer/OpenMpBackend.h"

#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"

#include <algorithm>
#include <atomic>
#include <utility>

using namespace warpheat;
using abi::openmp::KernelArguments;

#define OMP_CALL(Name) inOmpTarget<decltype(Name)>(#Name)

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
using DataCall = void(void *Location, int64_t Device, int32_t Count,
                      void **Bases, void **Starts, int64_t *Sizes,
                      int64_t *Types, void **Names, void **Mappers);
extern "C" {
__attribute__((visibility("default"))) DataCall __tgt_target_data_begin_mapper,
    __tgt_target_data_end_mapper, __tgt_target_data_update_mapper;
__attribute__((visibility("default"))) void *omp_target_alloc(size_t Size,
                                                              int Device);
__attribute__((visibility("default"))) void omp_target_free(void *Start,
                                                            int Device);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)

static uint64_t numberOf(const void *Address) {
  return reinterpret_cast<uint64_t>(Address);
}

static char *addressOf(uint64_t Number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char *>(Number);
}

namespace {

class OpenMpBackend final : public HostCopyBackend {
public:
  void noteMapped(const void *Start, uint64_t Size) {
    const std::scoped_lock Held(Lock);
    if (Size != 0)
      Mapped.emplace(static_cast<const char *>(Start), Size);
  }
  void noteAllocation(void *Start, size_t Size, int OnDevice) {
    const std::scoped_lock Held(Lock);
    Allocated[{OnDevice, Start}] = Size;
  }

  const char *pause(const abi::Rehearsal &Launch, Seconds Limit) override;
  void resume() override {
    dropCopies();
    if (std::exchange(HoldsData, false))
      passData(OMP_CALL(__tgt_target_data_end_mapper));
    gate().open();
  }
  std::vector<Region> memory() override;
  bool hasUnlistedMemory() override { return HasUnlistedMemory; }
  bool isUnlisted(uint64_t Address) override;
  /// The launch itself has waited for the kernel. If the kernel failed, that
  /// shows when the GPU's memory cannot be read.
  std::optional<uint64_t> finish() override { return 0; }

  std::atomic<bool> HasUnlistedMemory = false;
  /// Whether the program has used `nowait` or an asynchronous copy. There is no
  /// way to know when such work has ended.
  std::atomic<bool> HasNoWait = false;

  bool read(char *To, const Region &From) override {
    return OMP_CALL(omp_target_memcpy)(To, addressOf(From.Start), From.Size, 0,
                                       0, Host, deviceOf(From)) == 0;
  }
  bool write(const Region &To, const char *From) override {
    return OMP_CALL(omp_target_memcpy)(addressOf(To.Start), From, To.Size, 0, 0,
                                       deviceOf(To), Host) == 0;
  }

private:
  void passData(DataCall *Call) const {
    Call(Location, Device, static_cast<int32_t>(Arguments.Count),
         Arguments.Bases, Arguments.Starts, Arguments.Sizes, Arguments.Types,
         Arguments.Names, Arguments.Mappers);
  }
  int deviceOf(const Region &Area) const {
    return OnHost.contains(Area.Start) ? Host : Device;
  }
  /// Returns the device address of a host range, or zero unless the whole range
  /// is mapped.
  uint64_t deviceAddressOf(const char *Start, uint64_t Size) const;

  std::mutex Lock;
  /// The address and size of each host range that has been mapped. Some may
  /// have been unmapped.
  std::set<std::pair<const char *, uint64_t>> Mapped;
  /// The size of each allocation, by device and address; zero once it is freed.
  std::map<std::pair<int, void *>, uint64_t> Allocated;

  // These describe the launch that is being rehearsed.
  KernelArguments Arguments = {};
  void *Location = nullptr;
  bool HoldsData = false;
  int Device = 0;
  int Host = 0;
  std::set<uint64_t> OnHost;
};

} // namespace

static bool hasMapper(uint32_t Count, void **Mappers) {
  return Mappers && std::any_of(Mappers, Mappers + Count,
                                [](const void *Mapper) { return Mapper; });
}

const char *OpenMpBackend::pause(const abi::Rehearsal &Launch, Seconds Limit) {
  const auto &RegionLaunch =
      *static_cast<const abi::openmp::Launch *>(Launch.Where);
  Arguments = *RegionLaunch.Given;
  Location = RegionLaunch.Place;
  Device = RegionLaunch.Device == abi::openmp::DefaultDevice
               ? OMP_CALL(omp_get_default_device)()
               : static_cast<int>(RegionLaunch.Device);
  Host = OMP_CALL(omp_get_initial_device)();
  noteLaunch(Arguments);
  if (const char *Obstacle = gate().close(Limit, [] { return true; }))
    return Obstacle;
  if (HasNoWait)
    return "the program uses nowait";
  if (hasMapper(Arguments.Count, Arguments.Mappers))
    return "it has a mapper";
  passData(OMP_CALL(__tgt_target_data_begin_mapper));
  HoldsData = true;
  return nullptr;
}

uint64_t OpenMpBackend::deviceAddressOf(const char *Start,
                                        uint64_t Size) const {
  const uint64_t First = numberOf(OMP_CALL(omp_get_mapped_ptr)(Start, Device));
  return Size != 0 && First != 0 &&
                 numberOf(OMP_CALL(omp_get_mapped_ptr)(
                     Start + Size - 1, Device)) == First + Size - 1
             ? First
             : 0;
}

/// No other thread may touch the data that a region maps from the device until
/// the region has ended, so all memory counts as written only by kernels.
std::vector<Region> OpenMpBackend::memory() {
  const std::scoped_lock Held(Lock);
  std::vector<Region> Regions;
  OnHost.clear();
  for (const auto &[Start, Size] : Mapped)
    if (const uint64_t Copy = deviceAddressOf(Start, Size))
      Regions.push_back({Copy, Size, Region::OnlyKernels});
  for (const auto &[Key, Size] : Allocated)
    if (Key.first == Device && Size != 0)
      Regions.push_back({numberOf(Key.second), Size, Region::OnlyKernels});
  for (uint32_t I = 0; I < Arguments.Count; ++I) {
    const auto *Start = static_cast<const char *>(Arguments.Starts[I]);
    const auto Size = static_cast<uint64_t>(Arguments.Sizes[I]);
    const int64_t Type = Arguments.Types[I];
    if (Size == 0 ||
        (Type & (KernelArguments::IsLiteral | KernelArguments::IsPrivate)))
      continue;
    const uint64_t Copy = deviceAddressOf(Start, Size);
    if (Copy != 0 && Copy != numberOf(Start))
      Regions.push_back({Copy, Size, Region::OnlyKernels});
    // With unified memory, the device's address is the host's.
    if (Copy == numberOf(Start) ||
        ((Type & KernelArguments::From) && (Type & KernelArguments::Always))) {
      Regions.push_back({numberOf(Start), Size, Region::OnlyKernels});
      OnHost.insert(numberOf(Start));
    }
  }
  return Regions;
}

/// A region is given the host's addresses, which libomptarget translates.
bool OpenMpBackend::isUnlisted(uint64_t Address) {
  for (uint32_t I = 0; I < Arguments.Count; ++I)
    if (numberOf(Arguments.Bases[I]) == Address && Arguments.Sizes[I] != 0 &&
        !(Arguments.Types[I] & KernelArguments::IsLiteral))
      return false;
  const std::scoped_lock Held(Lock);
  return std::ranges::none_of(Mapped, [&](const auto &HostRange) {
    const auto &[Start, Size] = HostRange;
    return Address - numberOf(Start) < Size &&
           deviceAddressOf(Start, Size) != 0;
  });
}

/// Never destroyed, since the program's destructors make calls too.
static OpenMpBackend &backend() {
  static auto *Instance = new OpenMpBackend;
  return *Instance;
}

void warpheat::noteLibrary(const abi::openmp::Descriptor &Library) {
  using abi::openmp::Entry;
  for (const Entry &Symbol :
       std::span(Library.FirstEntry, Library.EndOfEntries))
    if ((Symbol.Flags & Entry::Requires) &&
        (Symbol.Data & Entry::UnifiedSharedMemory))
      backend().HasUnlistedMemory = true;
    else
      backend().noteMapped(Symbol.Address, Symbol.Size);
}

static void noteData(int32_t Count, void **Starts, const int64_t *Sizes,
                     void **Mappers) {
  if (hasMapper(Count, Mappers))
    backend().HasUnlistedMemory = true;
  for (int32_t I = 0; I < Count; ++I)
    backend().noteMapped(Starts[I], Sizes[I]);
}

void warpheat::noteLaunch(const KernelArguments &Arguments) {
  if (Arguments.Flags & KernelArguments::NoWait)
    backend().HasNoWait = true;
}

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseOpenMp(const abi::Rehearsal &Launch) {
  static auto *Rehearsals = new Rehearser(backend());
  return Rehearsals->noteLaunch(Launch);
}

/// Defines the API call \p Name, which enters the gate, runs \p Before, and
/// then calls libomptarget.
#define INTERCEPT(Name, Before)                                                \
  void Name(void *Location, int64_t Device, int32_t Count, void **Bases,       \
            void **Starts, int64_t *Sizes, int64_t *Types, void **Names,       \
            void **Mappers) {                                                  \
    const InsideGate Inside;                                                   \
    Before;                                                                    \
    OMP_CALL(Name)                                                             \
    (Location, Device, Count, Bases, Starts, Sizes, Types, Names, Mappers);    \
  }

INTERCEPT(__tgt_target_data_begin_mapper,
          noteData(Count, Starts, Sizes, Mappers))
INTERCEPT(__tgt_target_data_end_mapper, )
INTERCEPT(__tgt_target_data_update_mapper, )

/// The arguments that follow the mappers are about the task's dependences.
#define INTERCEPT_NOWAIT(Name)                                                 \
  extern "C" __attribute__((visibility("default"))) void Name(                 \
      void *Location, int64_t Device, int32_t Count, void **Bases,             \
      void **Starts, int64_t *Sizes, int64_t *Types, void **Names,             \
      void **Mappers, int32_t NumFirst, void *First, int32_t NumSecond,        \
      void *Second) {                                                          \
    const InsideGate Inside;                                                   \
    backend().HasNoWait = true;                                                \
    OMP_CALL(Name)                                                             \
    (Location, Device, Count, Bases, Starts, Sizes, Types, Names, Mappers,     \
     NumFirst, First, NumSecond, Second);                                      \
  }

INTERCEPT_NOWAIT(__tgt_target_data_begin_nowait_mapper)
INTERCEPT_NOWAIT(__tgt_target_data_end_nowait_mapper)
INTERCEPT_NOWAIT(__tgt_target_data_update_nowait_mapper)

void *omp_target_alloc(size_t Size, int Device) {
  const InsideGate Inside;
  void *Start = OMP_CALL(omp_target_alloc)(Size, Device);
  backend().noteAllocation(Start, Start ? Size : 0, Device);
  return Start;
}

void omp_target_free(void *Start, int Device) {
  const InsideGate Inside;
  backend().noteAllocation(Start, 0, Device);
  OMP_CALL(omp_target_free)(Start, Device);
}

/// The copy functions have up to thirteen arguments, all of which are integers
/// or pointers.
#define INTERCEPT_COPY(Name, EndsLater)                                        \
  __attribute__((visibility("default"),                                        \
                 no_sanitize("address", "function"))) void *                   \
  before_##Name(void *A, void *B, void *C, void *D, void *E, void *F, void *G, \
                void *H, void *I, void *J, void *K, void *L,                   \
                void *M) asm(#Name);                                           \
  void *before_##Name(void *A, void *B, void *C, void *D, void *E, void *F,    \
                      void *G, void *H, void *I, void *J, void *K, void *L,    \
                      void *M) {                                               \
    const InsideGate Inside;                                                   \
    if (EndsLater)                                                             \
      backend().HasNoWait = true;                                              \
    return inOmpTarget<decltype(before_##Name)>(#Name)(A, B, C, D, E, F, G, H, \
                                                       I, J, K, L, M);         \
  }

INTERCEPT_COPY(omp_target_memcpy, false)
INTERCEPT_COPY(omp_target_memcpy_async, true)
INTERCEPT_COPY(omp_target_memcpy_rect, false)
INTERCEPT_COPY(omp_target_memcpy_rect_async, true)
INTERCEPT_COPY(omp_target_memset, false)
INTERCEPT_COPY(omp_target_memset_async, true)
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
