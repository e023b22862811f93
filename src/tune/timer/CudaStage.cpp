#include "tune/timer/CudaStage.h"

#include "tune/timer/Activity.h"
#include "tune/timer/Gate.h"

#include <algorithm>
#include <cstdlib>
#include <cuda.h>
#include <dlfcn.h>
#include <memory>
#include <sys/uio.h>
#include <unistd.h>
#include <utility>

namespace warpheat {

/// Copies run at full speed between addresses that are aligned so.
static constexpr uint64_t Alignment = 256;

static constexpr char DigestPtx[] = {
#embed "digest.ptx" suffix(, 0)
};

static void *driverFunction(const char *Name) {
  static void *Driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return dlsym(Driver, Name);
}

// The driver is looked up by hand, so that Warpheat builds without one. The
// second macro sees the name with the version that cuda.h adds.
#define SUCCEEDS(Name, ...) (VERSIONED_CALL(Name)(__VA_ARGS__) == CUDA_SUCCESS)
#define DRIVER_CALL(Name) VERSIONED_CALL(Name)
#define VERSIONED_CALL(Name)                                                   \
  reinterpret_cast<decltype(&(Name))>(driverFunction(#Name))

static int currentGpu() {
  CUdevice Device = -1;
  DRIVER_CALL(cuCtxGetDevice)(&Device);
  return Device;
}

/// Returns nothing if no allocation that kernels can read is there now.
static std::optional<Region> regionAt(uint64_t Address) {
  CUpointer_attribute Wanted[] = {
      CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
      CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS};
  CUdeviceptr OnDevice = 0;
  unsigned Type = 0;
  unsigned IsManaged = 0;
  unsigned Access = 0;
  void *Answers[] = {&OnDevice, &Type, &IsManaged, &Access};
  CUdeviceptr Start = 0;
  size_t Size = 0;
  if (!SUCCEEDS(cuPointerGetAttributes, std::size(Wanted), Wanted, Answers,
                Address) ||
      Access != CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE ||
      !SUCCEEDS(cuMemGetAddressRange, &Start, &Size, OnDevice))
    return std::nullopt;
  return Region{Start, Size,
                IsManaged != 0 || Type == CU_MEMORYTYPE_HOST
                    ? Region::HostThreads
                    : Region::OnlyKernels};
}

namespace {

/// Memory on the GPU, for as long as this lives.
class DeviceBuffer {
public:
  explicit DeviceBuffer(size_t Size) {
    // A smaller one shares its page with the program's small buffers, and
    // programs get away with writing past the ends of those.
    constexpr size_t PageBytes = 2 << 20;
    if (!SUCCEEDS(cuMemAlloc, &Start, std::max(Size, PageBytes)))
      Start = 0;
  }
  DeviceBuffer(const DeviceBuffer &) = delete;
  DeviceBuffer &operator=(const DeviceBuffer &) = delete;
  ~DeviceBuffer() {
    if (Start != 0)
      DRIVER_CALL(cuMemFree)(Start);
  }

  /// Zero if there was no room.
  CUdeviceptr Start = 0;
};

/// Hashes the same regions any number of times.
class Hasher {
public:
  explicit Hasher(const std::vector<Region> &Regions);
  Digests run(CUfunction Kernel);

private:
  size_t NumRegions;
  std::vector<DigestPiece> Pieces;
  /// The digests, and after them the pieces.
  std::optional<DeviceBuffer> Table;
};

class CudaStage final : public Stage {
public:
  const char *pause(const abi::Rehearsal &Launch, Patience Limit) override;
  void resume() override;
  std::vector<Region> memory() override;
  bool hidesMemory() override;
  bool listsVariables() override { return true; }
  bool isUnlisted(uint64_t Address) override;
  Room room() override;
  bool save(const std::vector<Region> &Regions) override;
  bool restore(size_t Index) override;
  bool read(char *To, const Region &From) override {
    return SUCCEEDS(cuMemcpyDtoH, To, From.Start, From.Size);
  }
  bool fill(const Region &Part, uint8_t Byte) override {
    return SUCCEEDS(cuMemsetD8, Part.Start, Byte, Part.Size) &&
           SUCCEEDS(cuCtxSynchronize);
  }
  Digests digest(const std::vector<Region> &Regions) override;
  std::optional<uint64_t> finish() override;
  bool hasClock() override { return true; }

private:
  /// By context's number.
  std::map<unsigned long long, CUfunction> DigestKernels;
  /// By the start of the first region.
  std::map<uint64_t, Hasher> Hashers;
  /// By GPU: the addresses that were in allocations when last looked at.
  std::map<int, std::set<uint64_t>> Live;
  /// Each saved region, and the address of its copy.
  std::vector<std::pair<Region, CUdeviceptr>> Copies;
  std::optional<DeviceBuffer> OnGpu;
  std::unique_ptr<char[]> OnHost;
};

} // namespace

Hasher::Hasher(const std::vector<Region> &Regions)
    : NumRegions(Regions.size()) {
  for (size_t I = 0; I < NumRegions; ++I) {
    const uint64_t End = Regions[I].Start + Regions[I].Size;
    for (uint64_t At = Regions[I].Start; At < End; At = Pieces.back().End)
      Pieces.push_back({At,
                        std::min(End, (At | (DigestPiece::MaxBytes - 1)) + 1),
                        I * sizeof(Digest)});
  }
  const size_t Offset = NumRegions * sizeof(Digest);
  const size_t Bytes = Pieces.size() * sizeof(DigestPiece);
  const CUdeviceptr Start = Table.emplace(Offset + Bytes).Start;
  for (DigestPiece &Piece : Pieces)
    Piece.Total += Start;
  if (Start == 0 ||
      !SUCCEEDS(cuMemcpyHtoD, Start + Offset, Pieces.data(), Bytes))
    Table.reset();
}

Digests Hasher::run(CUfunction Kernel) {
  if (!Table)
    return std::nullopt;
  std::vector<Digest> All(NumRegions);
  const size_t Bytes = NumRegions * sizeof(Digest);
  CUdeviceptr First = Table->Start + Bytes;
  void *Arguments[] = {&First};
  if (SUCCEEDS(cuMemsetD8, Table->Start, 0, Bytes) &&
      SUCCEEDS(cuLaunchKernel, Kernel, Pieces.size(), 1, 1,
               DigestPiece::Threads, 1, 1, 0, nullptr, Arguments, nullptr) &&
      SUCCEEDS(cuMemcpyDtoH, All.data(), Table->Start, Bytes))
    return All;
  return std::nullopt;
}

/// Another GPU may be copying to this one, so it waits for them all.
const char *CudaStage::pause(const abi::Rehearsal & /*Launch*/,
                             Patience Limit) {
  CUcontext Current = nullptr;
  DRIVER_CALL(cuCtxGetCurrent)(&Current);
  return gate().close(Limit, [Current] {
    std::set<CUcontext> All;
    {
      const std::scoped_lock Held(activity().Lock);
      All = activity().Contexts;
    }
    All.insert(Current);
    return std::ranges::all_of(All, [](CUcontext Each) {
      return SUCCEEDS(cuCtxSetCurrent, Each) && SUCCEEDS(cuCtxSynchronize);
    });
  });
}

void CudaStage::resume() {
  Hashers.clear();
  Copies.clear();
  OnGpu.reset();
  OnHost.reset();
  gate().open();
}

std::vector<Region> CudaStage::memory() {
  const int Gpu = currentGpu();
  std::set<uint64_t> Exported;
  {
    const auto Held = catchUp();
    Live[Gpu].merge(activity().Allocated[Gpu]);
    Live[-1].merge(activity().AllocatedForAll);
    Exported = activity().Exported;
    activity().SinceReplay = {};
  }
  std::map<uint64_t, Region> ByStart;
  for (const int Owner : {Gpu, -1})
    std::erase_if(Live[Owner], [&](uint64_t Address) {
      const std::optional<Region> Found = regionAt(Address);
      if (Found)
        ByStart.emplace(Found->Start, *Found);
      return !Found;
    });
  std::vector<Region> All;
  for (auto &[Start, Each] : ByStart) {
    if (const auto Next = Exported.lower_bound(Start);
        Next != Exported.end() && *Next < Start + Each.Size)
      Each.WrittenBy = Region::OtherProcesses;
    All.push_back(Each);
  }
  return All;
}

static bool reachesPageableMemory() {
  int Reaches = 0;
  return SUCCEEDS(cuDeviceGetAttribute, &Reaches,
                  CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, currentGpu()) &&
         Reaches != 0;
}

bool CudaStage::hidesMemory() {
  if (reachesPageableMemory())
    return true;
  const std::scoped_lock Held(activity().Lock);
  return activity().HasImports;
}

/// Programs also pass pointers that are stale or were never set, to kernels
/// that do not use them.
bool CudaStage::isUnlisted(uint64_t Address) {
  unsigned Type = 0;
  char Byte = 0;
  const iovec To = {&Byte, 1};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec From = {reinterpret_cast<void *>(Address), 1};
  return SUCCEEDS(cuPointerGetAttribute, &Type,
                  CU_POINTER_ATTRIBUTE_MEMORY_TYPE, Address) ||
         (reachesPageableMemory() &&
          (process_vm_readv(getpid(), &To, 1, &From, 1, 0) == 1 ||
           errno != EFAULT));
}

Stage::Room CudaStage::room() {
  // For hashes, and for the stacks of variants.
  constexpr size_t Spared = size_t{1} << 30;
  size_t Free = 0;
  size_t Total = 0;
  DRIVER_CALL(cuMemGetInfo)(&Free, &Total);
  return {Free - std::min(Free / 2, Spared), roomOnHost()};
}

/// The first regions are saved on the GPU, and those that do not fit there on
/// the host.
bool CudaStage::save(const std::vector<Region> &Regions) {
  const uint64_t Quick = room().Quick;
  uint64_t Total = 0;
  uint64_t TotalOnGpu = 0;
  for (const Region &Each : Regions) {
    Copies.emplace_back(Each, Total);
    Total += (Each.Size + Alignment - 1) / Alignment * Alignment;
    TotalOnGpu = Total <= Quick ? Total : TotalOnGpu;
  }
  if (OnGpu.emplace(TotalOnGpu).Start == 0)
    TotalOnGpu = 0;
  if (Total - TotalOnGpu > 2 * roomOnHost())
    return false;
  OnHost = std::make_unique_for_overwrite<char[]>(Total - TotalOnGpu);
  for (auto &[Each, Copy] : Copies) {
    Copy += Copy < TotalOnGpu
                ? OnGpu->Start
                : reinterpret_cast<CUdeviceptr>(OnHost.get()) - TotalOnGpu;
    if (!SUCCEEDS(cuMemcpyAsync, Copy, Each.Start, Each.Size, nullptr))
      return false;
  }
  return SUCCEEDS(cuCtxSynchronize);
}

/// The next launch may be in a stream that does not wait for the copy.
bool CudaStage::restore(size_t Index) {
  const auto &[Each, Copy] = Copies[Index];
  return SUCCEEDS(cuMemcpyAsync, Each.Start, Copy, Each.Size, nullptr) &&
         SUCCEEDS(cuCtxSynchronize);
}

Digests CudaStage::digest(const std::vector<Region> &Regions) {
  if (Regions.empty())
    return std::vector<Digest>();
  unsigned long long Context = 0;
  DRIVER_CALL(cuCtxGetId)(nullptr, &Context);
  CUfunction &Kernel = DigestKernels[Context];
  if (CUmodule Module = nullptr;
      !Kernel &&
      !(SUCCEEDS(cuModuleLoadData, &Module, DigestPtx) &&
        SUCCEEDS(cuModuleGetFunction, &Kernel, Module, DigestKernelName)))
    return std::nullopt;
  return Hashers.try_emplace(Regions.front().Start, Regions)
      .first->second.run(Kernel);
}

std::optional<uint64_t> CudaStage::finish() {
  if (!SUCCEEDS(cuCtxSynchronize))
    return std::nullopt;
  const auto Held = catchUp();
  // A kernel that launches others cannot be timed by itself.
  const Total Ran = std::exchange(activity().SinceReplay, {});
  return Ran.Launches == 1 ? Ran.Nanoseconds : 0;
}

Stage &cudaStage() {
  static auto *Only = new CudaStage;
  return *Only;
}

} // namespace warpheat
