// Rehearsals with OpenMP. One call of libomptarget maps a region's data, runs
// it, and copies the results back. Around the replays, this maps that data
// once, as a `target data` construct would. Each replay then finds it on the
// device with its pointers attached, and copies nothing unless it says
// `always`.
//
// To know what else is on the device, this stands before the calls that put
// data there.

#include "tune/timer/OpenMpStage.h"

#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"

#include <algorithm>
#include <atomic>
#include <utility>

using namespace warpheat;
using abi::openmp::KernelArguments;

#define OMP_CALL(Name) inOmpTarget<decltype(Name)>(#Name)

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
using DataCall = void(void *Place, int64_t Device, int32_t Count, void **Bases,
                      void **Starts, int64_t *Sizes, int64_t *Types,
                      void **Names, void **Mappers);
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

class OpenMpStage final : public HostCopyStage {
public:
  void noteMapped(const void *Start, uint64_t Size) {
    const std::scoped_lock Held(Lock);
    if (Size != 0)
      Mapped.emplace(static_cast<const char *>(Start), Size);
  }
  void noteAllocation(void *Start, size_t Size, int On) {
    const std::scoped_lock Held(Lock);
    Allocated[{On, Start}] = Size;
  }

  const char *pause(const abi::Rehearsal &Launch, Patience Limit) override;
  void resume() override {
    dropCopies();
    if (std::exchange(HoldsData, false))
      passData(OMP_CALL(__tgt_target_data_end_mapper));
    gate().open();
  }
  std::vector<Region> memory() override;
  bool hidesMemory() override { return HidesMemory; }
  bool isUnlisted(uint64_t Address) override;
  /// The launch has waited for the kernel. A GPU that has failed cannot be
  /// read.
  std::optional<uint64_t> finish() override { return 0; }

  std::atomic<bool> HidesMemory = false;
  /// Nothing tells when such work has ended.
  std::atomic<bool> HasNoWait = false;

  bool read(char *To, const Region &From) override {
    return OMP_CALL(omp_target_memcpy)(To, addressOf(From.Start), From.Size, 0,
                                       0, Host, homeOf(From)) == 0;
  }
  bool write(const Region &To, const char *From) override {
    return OMP_CALL(omp_target_memcpy)(addressOf(To.Start), From, To.Size, 0, 0,
                                       homeOf(To), Host) == 0;
  }

private:
  void passData(DataCall *To) const {
    To(Place, Device, static_cast<int32_t>(Given.Count), Given.Bases,
       Given.Starts, Given.Sizes, Given.Types, Given.Names, Given.Mappers);
  }
  int homeOf(const Region &Part) const {
    return OnHost.contains(Part.Start) ? Host : Device;
  }
  /// Zero unless all of that is on the device already.
  uint64_t deviceAddressOf(const char *Start, uint64_t Size) const;

  std::mutex Lock;
  /// The host's data that has been mapped, with its size; it may be no longer.
  std::set<std::pair<const char *, uint64_t>> Mapped;
  /// By device and address; zero once it is freed.
  std::map<std::pair<int, void *>, uint64_t> Allocated;

  // These describe the launch that is being rehearsed.
  KernelArguments Given = {};
  void *Place = nullptr;
  bool HoldsData = false;
  int Device = 0;
  int Host = 0;
  std::set<uint64_t> OnHost;
};

} // namespace

static bool hasMapper(uint32_t Count, void **Mappers) {
  return Mappers && std::any_of(Mappers, Mappers + Count,
                                [](const void *Each) { return Each; });
}

const char *OpenMpStage::pause(const abi::Rehearsal &Launch, Patience Limit) {
  const auto &Where = *static_cast<const abi::openmp::Launch *>(Launch.Where);
  Given = *Where.Given;
  Place = Where.Place;
  Device = Where.Device == abi::openmp::DefaultDevice
               ? OMP_CALL(omp_get_default_device)()
               : static_cast<int>(Where.Device);
  Host = OMP_CALL(omp_get_initial_device)();
  noteLaunch(Given);
  if (const char *Obstacle = gate().close(Limit, [] { return true; }))
    return Obstacle;
  if (HasNoWait)
    return "the program uses nowait";
  if (hasMapper(Given.Count, Given.Mappers))
    return "it has a mapper";
  passData(OMP_CALL(__tgt_target_data_begin_mapper));
  HoldsData = true;
  return nullptr;
}

uint64_t OpenMpStage::deviceAddressOf(const char *Start, uint64_t Size) const {
  const uint64_t First = numberOf(OMP_CALL(omp_get_mapped_ptr)(Start, Device));
  return Size != 0 && First != 0 &&
                 numberOf(OMP_CALL(omp_get_mapped_ptr)(
                     Start + Size - 1, Device)) == First + Size - 1
             ? First
             : 0;
}

/// No other thread may touch what a region maps from the device until that has
/// ended, so all of it counts as the kernel's alone.
std::vector<Region> OpenMpStage::memory() {
  const std::scoped_lock Held(Lock);
  std::vector<Region> All;
  OnHost.clear();
  for (const auto &[Start, Size] : Mapped)
    if (const uint64_t Copy = deviceAddressOf(Start, Size))
      All.push_back({Copy, Size, Region::OnlyKernels});
  for (const auto &[Key, Size] : Allocated)
    if (Key.first == Device && Size != 0)
      All.push_back({numberOf(Key.second), Size, Region::OnlyKernels});
  for (uint32_t I = 0; I < Given.Count; ++I) {
    const auto *Start = static_cast<const char *>(Given.Starts[I]);
    const auto Size = static_cast<uint64_t>(Given.Sizes[I]);
    const int64_t Type = Given.Types[I];
    if (Size == 0 ||
        (Type & (KernelArguments::IsLiteral | KernelArguments::IsPrivate)))
      continue;
    const uint64_t Copy = deviceAddressOf(Start, Size);
    if (Copy != 0 && Copy != numberOf(Start))
      All.push_back({Copy, Size, Region::OnlyKernels});
    // With unified memory, the device's address is the host's.
    if (Copy == numberOf(Start) ||
        ((Type & KernelArguments::From) && (Type & KernelArguments::Always))) {
      All.push_back({numberOf(Start), Size, Region::OnlyKernels});
      OnHost.insert(numberOf(Start));
    }
  }
  return All;
}

/// A region is given the host's addresses, which libomptarget translates.
bool OpenMpStage::isUnlisted(uint64_t Address) {
  for (uint32_t I = 0; I < Given.Count; ++I)
    if (numberOf(Given.Bases[I]) == Address && Given.Sizes[I] != 0 &&
        !(Given.Types[I] & KernelArguments::IsLiteral))
      return false;
  const std::scoped_lock Held(Lock);
  return std::ranges::none_of(Mapped, [&](const auto &Each) {
    const auto &[Start, Size] = Each;
    return Address - numberOf(Start) < Size &&
           deviceAddressOf(Start, Size) != 0;
  });
}

/// Never destroyed, since the program's destructors make calls too.
static OpenMpStage &stage() {
  static auto *Only = new OpenMpStage;
  return *Only;
}

void warpheat::noteLibrary(const abi::openmp::Descriptor &Library) {
  using abi::openmp::Entry;
  for (const Entry &Each : std::span(Library.FirstEntry, Library.EndOfEntries))
    if ((Each.Flags & Entry::Requires) &&
        (Each.Data & Entry::UnifiedSharedMemory))
      stage().HidesMemory = true;
    else
      stage().noteMapped(Each.Address, Each.Size);
}

static void noteData(int32_t Count, void **Starts, const int64_t *Sizes,
                     void **Mappers) {
  if (hasMapper(Count, Mappers))
    stage().HidesMemory = true;
  for (int32_t I = 0; I < Count; ++I)
    stage().noteMapped(Starts[I], Sizes[I]);
}

void warpheat::noteLaunch(const KernelArguments &Given) {
  if (Given.Flags & KernelArguments::NoWait)
    stage().HasNoWait = true;
}

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseOpenMp(const abi::Rehearsal &Launch) {
  static auto *Rehearsals = new Rehearser(stage());
  return Rehearsals->noteLaunch(Launch);
}

/// Defines the call, to pass through the gate and do \p Before.
#define STAND_BEFORE(Name, Before)                                             \
  void Name(void *Place, int64_t Device, int32_t Count, void **Bases,          \
            void **Starts, int64_t *Sizes, int64_t *Types, void **Names,       \
            void **Mappers) {                                                  \
    const ThroughGate Passing;                                                 \
    Before;                                                                    \
    OMP_CALL(Name)                                                             \
    (Place, Device, Count, Bases, Starts, Sizes, Types, Names, Mappers);       \
  }

STAND_BEFORE(__tgt_target_data_begin_mapper,
             noteData(Count, Starts, Sizes, Mappers))
STAND_BEFORE(__tgt_target_data_end_mapper, )
STAND_BEFORE(__tgt_target_data_update_mapper, )

/// The arguments that follow the mappers are about the task's dependences.
#define STAND_BEFORE_NOWAIT(Name)                                              \
  extern "C" __attribute__((visibility("default"))) void Name(                 \
      void *Place, int64_t Device, int32_t Count, void **Bases, void **Starts, \
      int64_t *Sizes, int64_t *Types, void **Names, void **Mappers,            \
      int32_t NumFirst, void *First, int32_t NumSecond, void *Second) {        \
    const ThroughGate Passing;                                                 \
    stage().HasNoWait = true;                                                  \
    OMP_CALL(Name)                                                             \
    (Place, Device, Count, Bases, Starts, Sizes, Types, Names, Mappers,        \
     NumFirst, First, NumSecond, Second);                                      \
  }

STAND_BEFORE_NOWAIT(__tgt_target_data_begin_nowait_mapper)
STAND_BEFORE_NOWAIT(__tgt_target_data_end_nowait_mapper)
STAND_BEFORE_NOWAIT(__tgt_target_data_update_nowait_mapper)

void *omp_target_alloc(size_t Size, int Device) {
  const ThroughGate Passing;
  void *Start = OMP_CALL(omp_target_alloc)(Size, Device);
  stage().noteAllocation(Start, Start ? Size : 0, Device);
  return Start;
}

void omp_target_free(void *Start, int Device) {
  const ThroughGate Passing;
  stage().noteAllocation(Start, 0, Device);
  OMP_CALL(omp_target_free)(Start, Device);
}

/// These take up to thirteen arguments, all of which are integers or pointers.
#define STAND_BEFORE_COPY(Name, EndsLater)                                     \
  __attribute__((visibility("default"),                                        \
                 no_sanitize("address", "function"))) void *                   \
  before_##Name(void *A, void *B, void *C, void *D, void *E, void *F, void *G, \
                void *H, void *I, void *J, void *K, void *L,                   \
                void *M) asm(#Name);                                           \
  void *before_##Name(void *A, void *B, void *C, void *D, void *E, void *F,    \
                      void *G, void *H, void *I, void *J, void *K, void *L,    \
                      void *M) {                                               \
    const ThroughGate Passing;                                                 \
    if (EndsLater)                                                             \
      stage().HasNoWait = true;                                                \
    return inOmpTarget<decltype(before_##Name)>(#Name)(A, B, C, D, E, F, G, H, \
                                                       I, J, K, L, M);         \
  }

STAND_BEFORE_COPY(omp_target_memcpy, false)
STAND_BEFORE_COPY(omp_target_memcpy_async, true)
STAND_BEFORE_COPY(omp_target_memcpy_rect, false)
STAND_BEFORE_COPY(omp_target_memcpy_rect_async, true)
STAND_BEFORE_COPY(omp_target_memset, false)
STAND_BEFORE_COPY(omp_target_memset_async, true)
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
