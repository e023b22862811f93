#include "cpu/cudart/Arrays.h"

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Device.h"
#include "cpu/cudart/Limits.h"
#include "cpu/run/Stop.h"

using namespace llvm;
using namespace warpheat::cpu;
using texture::CubeFaces;
using texture::Format;

/// The live arrays, by the handle that frees each: the address of the mipmapped
/// array, or of a plain array's only level.
static std::map<const void *, std::unique_ptr<cudaMipmappedArray>> Arrays;
static DenseSet<cudaArray_const_t> KnownLevels;

bool warpheat::cpu::isNormalizedKind(cudaChannelFormatKind Kind) {
  return Kind >= cudaChannelFormatKindUnsignedNormalized8X1 &&
         Kind <= cudaChannelFormatKindSignedNormalized16X4;
}

std::optional<Format>
warpheat::cpu::formatOf(const cudaChannelFormatDesc &Channels) {
  Format Result = {.ChannelBits = static_cast<unsigned>(Channels.x),
                   .NumChannels = Channels.z ? 4U : 1U + (Channels.y != 0)};
  if (!is_contained({8, 16, 32}, Channels.x) ||
      Channels.y != (Result.NumChannels > 1 ? Channels.x : 0) ||
      Channels.w != Channels.z || !is_contained({0, Channels.x}, Channels.z))
    return std::nullopt;
  if (isNormalizedKind(Channels.f)) {
    // These kinds are listed by sign, then by width, then by channels.
    const unsigned Index =
        Channels.f - cudaChannelFormatKindUnsignedNormalized8X1;
    Result.Kind = Index < 6 ? Format::Unsigned : Format::Signed;
    if (Result.ChannelBits != 8U << (Index / 3 % 2) ||
        Result.NumChannels != 1U << (Index % 3))
      return std::nullopt;
  } else if (Channels.f == cudaChannelFormatKindSigned) {
    Result.Kind = Format::Signed;
  } else if (Channels.f == cudaChannelFormatKindFloat && Channels.x > 8) {
    Result.Kind = Format::Float;
  } else if (Channels.f != cudaChannelFormatKindUnsigned) {
    return std::nullopt;
  }
  return Result;
}

bool warpheat::cpu::exists(cudaArray_const_t Array) {
  return KnownLevels.contains(Array);
}

bool warpheat::cpu::exists(cudaMipmappedArray_const_t Mipmap) {
  const auto Entry = Arrays.find(Mipmap);
  return Entry != Arrays.end() && Entry->second.get() == Mipmap;
}

cudaPitchedPtr warpheat::cpu::memoryOf(const cudaArray &Array) {
  return {Array.Data.Start, Array.Data.Pitch, Array.Data.Pitch,
          static_cast<size_t>(Array.Data.Size[1])};
}

static void releaseLevels(const cudaMipmappedArray &Mipmap) {
  for (const cudaArray &Level : Mipmap.Levels) {
    release(Level.Data.Start, MemoryKind::Device);
    KnownLevels.erase(&Level);
  }
}

void warpheat::cpu::releaseArraysOf(int Device) {
  for (const auto &[Handle, Mipmap] : make_early_inc_range(Arrays))
    if (Mipmap->Device == Device) {
      releaseLevels(*Mipmap);
      Arrays.erase(Handle);
    }
}

/// Returns true if CUDA allows the shape. An axis of size zero is absent, and
/// layers and faces count as depth.
static bool isValidShape(cudaExtent Size, unsigned Flags, bool IsMipmapped) {
  auto Fits = [&](Extent Max) {
    return Size.width != 0 && Size.width <= Max.X && Size.height <= Max.Y &&
           Size.depth <= Max.Z;
  };
  const bool IsLayered = Flags & cudaArrayLayered;
  const bool IsSurface = Flags & cudaArraySurfaceLoadStore;
  if (Flags & cudaArrayTextureGather)
    return !(Flags & (cudaArrayLayered | cudaArrayCubemap)) &&
           Size.height != 0 && Fits({MaxTextureSide, MaxTextureSide, 0});
  if ((Flags & cudaArrayCubemap) &&
      (Size.width != Size.height || Size.depth % CubeFaces != 0))
    return false;
  if (Flags & (cudaArrayLayered | cudaArrayCubemap))
    return Size.depth != 0 && Fits({MaxTextureSide, MaxTextureSide,
                                    IsLayered ? MaxTextureLayers : CubeFaces});
  if (Size.depth != 0)
    return Size.height != 0 &&
           (Fits(MaxTexture3D) || (!IsSurface && Fits(MaxDeepTexture3D)));
  if (IsMipmapped || (Size.height == 0 && IsSurface))
    return Fits({MaxTextureSide, MaxTextureSide, 0});
  return Fits(MaxTexture2D);
}

/// Adds levels, each half the size of the last, until there are \p MaxLevels or
/// one has a single texel.
static bool allocateLevels(cudaMipmappedArray &Mipmap, cudaArray Level,
                           unsigned MaxLevels) {
  const bool HasLayers = Level.Flags & (cudaArrayLayered | cudaArrayCubemap);
  cudaExtent &Size = Level.Size;
  texture::Image &Data = Level.Data;
  auto AtLeastOne = [](size_t N) { return std::max(static_cast<int>(N), 1); };
  do {
    Data.Size = {AtLeastOne(Size.width), AtLeastOne(Size.height),
                 HasLayers ? 1 : AtLeastOne(Size.depth)};
    Data.NumLayers = HasLayers ? Size.depth : 1;
    Data.Pitch = Size.width * Level.Texel.bytes();
    Data.Start = static_cast<char *>(
        allocate(Data.Pitch * Data.Size[1] * AtLeastOne(Size.depth),
                 MemoryKind::Device, Mipmap.Device));
    if (!Data.Start)
      return false;
    Mipmap.Levels.push_back(Level);
    auto Halve = [](size_t N) { return N > 1 ? N / 2 : N; };
    Size = {Halve(Size.width), Halve(Size.height),
            HasLayers ? Size.depth : Halve(Size.depth)};
  } while (Mipmap.Levels.size() < MaxLevels && *max_element(Data.Size) > 1);
  return true;
}

static void stopForUnsupported(cudaChannelFormatKind Kind, unsigned Flags) {
  if (Kind >= cudaChannelFormatKindNV12 && !isNormalizedKind(Kind))
    stop("the CPU device does not support arrays of compressed, packed or "
         "video formats, such as cudaChannelFormatKind " +
         Twine(static_cast<int>(Kind)));
  if (Flags & (cudaArraySparse | cudaArrayDeferredMapping))
    stop("the CPU device does not support cudaArraySparse or "
         "cudaArrayDeferredMapping");
}

template <typename Object>
static cudaError_t
makeArray(Object **Handle, const cudaChannelFormatDesc *Channels,
          cudaExtent Size, unsigned NumLevels, unsigned Flags) {
  constexpr bool IsMipmapped = std::is_same_v<Object, cudaMipmappedArray>;
  return onDevice([&](Device &Dev) {
    if (store(Handle, nullptr) || !Channels)
      return cudaErrorInvalidValue;
    stopForUnsupported(Channels->f, Flags);
    const std::optional<Format> Texel = formatOf(*Channels);
    if (!Texel)
      return cudaErrorInvalidChannelDescriptor;
    if (!isValidShape(Size, Flags, IsMipmapped))
      return cudaErrorInvalidValue;
    auto Mipmap = std::make_unique<cudaMipmappedArray>();
    Mipmap->Device = Dev.Ordinal;
    if (!allocateLevels(*Mipmap, {*Channels, Size, Flags, *Texel, {}},
                        NumLevels)) {
      releaseLevels(*Mipmap);
      return cudaErrorMemoryAllocation;
    }
    KnownLevels.insert_range(make_pointer_range(Mipmap->Levels));
    if constexpr (IsMipmapped)
      *Handle = Mipmap.get();
    else
      *Handle = Mipmap->Levels.data();
    Arrays[*Handle] = std::move(Mipmap);
    return cudaSuccess;
  });
}

/// Freeing one level of a mipmapped array does nothing.
template <typename Object> static cudaError_t freeArray(Object *Handle) {
  return onDevice([&](Device &) {
    if (Handle && !exists(Handle))
      return cudaErrorInvalidResourceHandle;
    if (const auto Mipmap = Arrays.extract(Handle))
      releaseLevels(*Mipmap.mapped());
    return cudaSuccess;
  });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int X, int Y, int Z, int W,
                                            cudaChannelFormatKind Kind) {
  return {X, Y, Z, W, Kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t *Array,
                              const cudaChannelFormatDesc *Texel,
                              cudaExtent Size, unsigned Flags) {
  return makeArray(Array, Texel, Size, 1, Flags);
}

cudaError_t cudaMallocArray(cudaArray_t *Array,
                            const cudaChannelFormatDesc *Texel, size_t Width,
                            size_t Height, unsigned Flags) {
  return cudaMalloc3DArray(Array, Texel, {Width, Height, 0}, Flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *Mipmap,
                                     const cudaChannelFormatDesc *Texel,
                                     cudaExtent Size, unsigned NumLevels,
                                     unsigned Flags) {
  return makeArray(Mipmap, Texel, Size, NumLevels, Flags);
}

cudaError_t cudaFreeArray(cudaArray_t Array) { return freeArray(Array); }

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t Mipmap) {
  return freeArray(Mipmap);
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *Array,
                                       cudaMipmappedArray_const_t Mipmap,
                                       unsigned Level) {
  return onDevice([&](Device &) {
    if (!exists(Mipmap))
      return cudaErrorInvalidResourceHandle;
    return Level < Mipmap->Levels.size()
               ? store(Array, &Arrays[Mipmap]->Levels[Level])
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *Texel, cudaExtent *Size,
                             unsigned *Flags, cudaArray_t Array) {
  return onDevice([&](Device &) {
    if (!exists(Array))
      return cudaErrorInvalidResourceHandle;
    store(Texel, Array->Description);
    store(Size, Array->Size);
    store(Flags, Array->Flags);
    return cudaSuccess;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *Texel,
                               cudaArray_const_t Array) {
  return onDevice([&](Device &) {
    return exists(Array) ? store(Texel, Array->Description)
                         : cudaErrorInvalidResourceHandle;
  });
}
