#include "tune/timer/CudaBackend.h"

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

/// Copies run at full speed between addresses with this alignment.
static constexpr uint64_t Alignment = 256;

static constexpr char DigestPtx[] = {
#embed "digest.ptx" suffix(, 0)
};

static void *driverFunction(const char *Name) {
  static void *Driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return dlsym(Driver, Name);
}

// The driver is looked up at run time, so that Warpheat builds without one.
// VERSIONED_CALL sees the name with the version suffix that cuda.h adds.
#define SUCCEEDS(Name, ...) (VERSIONED_CALL(Name)(__VA_ARGS__) == CUDA_SUCCESS)
#define DRIVER_CALL(Name) VERSIONED_CALL(Name)
#define VERSIONED_CALL(Name)                                                   \
  reinterpret_cast<decltype(&(Name))>(driverFunction(#Name))

static int currentGpu() {
  CUdevice Device = -1;
  DRIVER_CALL(cuCtxGetDevice)(&Device);
  return Device;
}

/// Returns the allocation that contains \p Address, or nothing if there is none
/// that kernels can read and write.
static std::optional<Region> regionAt(uint64_t Address) {
  CUpointer_attribute Attributes[] = {
      CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
      CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS};
  CUdeviceptr OnDevice = 0;
  unsigned Type = 0;
  unsigned IsManaged = 0;
  unsigned Access = 0;
  void *Values[] = {&OnDevice, &Type, &IsManaged, &Access};
  CUdeviceptr Start = 0;
  size_t Size = 0;
  if (!SUCCEEDS(cuPointerGetAttributes, std::size(Attributes), Attributes,
                Values, Address) ||
      Access != CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE ||
      !SUCCEEDS(cuMemGetAddressRange, &Start, &Size, OnDevice))
    return std::nullopt;
  return Region{Start, Size,
                IsManaged != 0 || Type == CU_MEMORYTYPE_HOST
                    ? Region::HostThreads
                    : Region::OnlyKernels};
}

namespace {

/// Owns an allocation on the GPU.
class DeviceBuffer {
public:
  explicit DeviceBuffer(size_t Size) {
    // A smaller allocation would share its page with the program's small
    // buffers, and programs get away with writing past the ends of those.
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

  /// The address, or zero if the allocation failed.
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

class CudaBackend final : public ReplayBackend {
public:
  const char *pause(const abi::Rehearsal &Launch, Seconds Limit) override;
  void resume() override;
  std::vector<Region> memory() override;
  bool hasUnlistedMemory() override;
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
  /// The digest kernel of each context, by the context's ID.
  std::map<unsigned long long, CUfunction> DigestKernels;
  /// The hashers, by the start of their first region.
  std::map<uint64_t, Hasher> Hashers;
  /// The addresses that were in allocations when last checked, by GPU. The key
  /// -1 is for memory that all GPUs can reach.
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
  std::vector<Digest> Hashes(NumRegions);
  const size_t Bytes = NumRegions * sizeof(Digest);
  CUdeviceptr First = Table->Start + Bytes;
  void *Arguments[] = {&First};
  if (SUCCEEDS(cuMemsetD8, Table->Start, 0, Bytes) &&
      SUCCEEDS(cuLaunchKernel, Kernel, Pieces.size(), 1, 1,
               DigestPiece::Threads, 1, 1, 0, nullptr, Arguments, nullptr) &&
      SUCCEEDS(cuMemcpyDtoH, Hashes.data(), Table->Start, Bytes))
    return Hashes;
  return std::nullopt;
}

/// Waits for every context, since another GPU may be copying to this one.
const char *CudaBackend::pause(const abi::Rehearsal & /*Launch*/,
                               Seconds Limit) {
  CUcontext Current = nullptr;
  DRIVER_CALL(cuCtxGetCurrent)(&Current);
  return gate().close(Limit, [Current] {
    std::set<CUcontext> Contexts;
    {
      const std::scoped_lock Held(activity().Lock);
      Contexts = activity().Contexts;
    }
    Contexts.insert(Current);
    return std::ranges::all_of(Contexts, [](CUcontext Context) {
      return SUCCEEDS(cuCtxSetCurrent, Context) && SUCCEEDS(cuCtxSynchronize);
    });
  });
}

void CudaBackend::resume() {
  Hashers.clear();
  Copies.clear();
  OnGpu.reset();
  OnHost.reset();
  gate().open();
}

std::vector<Region> CudaBackend::memory() {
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
      const std::optional<Region> Allocation = regionAt(Address);
      if (Allocation)
        ByStart.emplace(Allocation->Start, *Allocation);
      return !Allocation;
    });
  std::vector<Region> Regions;
  for (auto &[Start, Area] : ByStart) {
    if (const auto Export = Exported.lower_bound(Start);
        Export != Exported.end() && *Export < Start + Area.Size)
      Area.WrittenBy = Region::OtherProcesses;
    Regions.push_back(Area);
  }
  return Regions;
}

static bool reachesPageableMemory() {
  int Reaches = 0;
  return SUCCEEDS(cuDeviceGetAttribute, &Reaches,
                  CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, currentGpu()) &&
         Reaches != 0;
}

bool CudaBackend::hasUnlistedMemory() {
  if (reachesPageableMemory())
    return true;
  const std::scoped_lock Held(activity().Lock);
  return activity().HasImports;
}

/// Programs also pass pointers that are stale or were never set, to kernels
/// that do not use them.
bool CudaBackend::isUnlisted(uint64_t Address) {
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

ReplayBackend::Room CudaBackend::room() {
  // This much is left free for hashes, and for the stacks of variants.
  constexpr size_t Reserved = size_t{1} << 30;
  size_t Free = 0;
  size_t Total = 0;
  DRIVER_CALL(cuMemGetInfo)(&Free, &Total);
  return {Free - std::min(Free / 2, Reserved), roomOnHost()};
}

/// The first regions are saved on the GPU, and those that do not fit there on
/// the host.
bool CudaBackend::save(const std::vector<Region> &Regions) {
  const uint64_t FreeOnGpu = room().Quick;
  uint64_t Total = 0;
  uint64_t TotalOnGpu = 0;
  for (const Region &Area : Regions) {
    Copies.emplace_back(Area, Total);
    Total += (Area.Size + Alignment - 1) / Alignment * Alignment;
    TotalOnGpu = Total <= FreeOnGpu ? Total : TotalOnGpu;
  }
  if (OnGpu.emplace(TotalOnGpu).Start == 0)
    TotalOnGpu = 0;
  if (Total - TotalOnGpu > 2 * roomOnHost())
    return false;
  OnHost = std::make_unique_for_overwrite<char[]>(Total - TotalOnGpu);
  for (auto &[Area, Copy] : Copies) {
    Copy += Copy < TotalOnGpu
                ? OnGpu->Start
                : reinterpret_cast<CUdeviceptr>(OnHost.get()) - TotalOnGpu;
    if (!SUCCEEDS(cuMemcpyAsync, Copy, Area.Start, Area.Size, nullptr))
      return false;
  }
  return SUCCEEDS(cuCtxSynchronize);
}

/// The next launch may be in a stream that does not wait for the copy.
bool CudaBackend::restore(size_t Index) {
  const auto &[Area, Copy] = Copies[Index];
  return SUCCEEDS(cuMemcpyAsync, Area.Start, Copy, Area.Size, nullptr) &&
         SUCCEEDS(cuCtxSynchronize);
}

Digests CudaBackend::digest(const std::vector<Region> &Regions) {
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

std::optional<uint64_t> CudaBackend::finish() {
  if (!SUCCEEDS(cuCtxSynchronize))
    return std::nullopt;
  const auto Held = catchUp();
  // A kernel that launches others cannot be timed by itself.
  const Total Launched = std::exchange(activity().SinceReplay, {});
  return Launched.Launches == 1 ? Launched.Nanoseconds : 0;
}

ReplayBackend &cudaBackend() {
  static auto *Instance = new CudaBackend;
  return *Instance;
}

} // namespace warpheat
