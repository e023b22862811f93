// Creating, describing and destroying texture and surface objects.

#include "cpu/cudart/Arrays.h"
#include "cpu/cudart/Device.h"
#include "cpu/cudart/Limits.h"
#include "cpu/run/Stop.h"
#include "cpu/texture/Handles.h"
#include "cpu/texture/Texels.h"

using namespace llvm;
using namespace warpheat::cpu;
using namespace warpheat::cpu::texture;

static size_t mostLinearTexels(const Format &Texel) {
  return std::min(MaxLinearTexels, MaxLinearTextureBytes / Texel.bytes());
}

static cudaError_t checkReadMode(const Texture &Made,
                                 cudaChannelFormatKind Kind) {
  return !Made.IsSurface && isNormalizedKind(Kind) && !Made.givesFloats()
             ? cudaErrorInvalidNormSetting
             : cudaSuccess;
}

static void takeShape(Texture &Made, const cudaArray &Base) {
  auto [Width, Height, Depth] = Base.Size;
  const bool IsLayered = Base.Flags & cudaArrayLayered;
  if (Base.Flags & cudaArrayCubemap) {
    Made.Shape = Layout::Cube;
    if (!Made.IsSurface)
      Depth = IsLayered ? Depth / CubeFaces : 0;
  } else if (IsLayered && Height == 0) {
    Made.Shape = Layout::Layered1D;
    std::swap(Height, Depth);
  } else if (!IsLayered && Depth != 0) {
    Made.Shape = Layout::Volume;
  }
  Made.ReportedSize = {Width, Height == 0 && !Made.IsSurface ? 1 : Height,
                       Depth};
}

static cudaError_t bindArrays(Texture &Made, ArrayRef<cudaArray> Levels) {
  takeShape(Made, Levels.front());
  Made.Texel = Levels.front().Texel;
  for (const cudaArray &Level : Levels)
    Made.Levels.push_back(Level.Data);
  return checkReadMode(Made, Levels.front().Description.f);
}

static cudaError_t bindMemory(Texture &Made) {
  const auto &Linear = Made.Resource.res.linear;
  const auto &Pitched = Made.Resource.res.pitch2D;
  const bool IsLinear = Made.Resource.resType == cudaResourceTypeLinear;
  const cudaChannelFormatDesc &Given = IsLinear ? Linear.desc : Pitched.desc;
  const std::optional<Format> Texel = formatOf(Given);
  if (!Texel)
    return cudaErrorInvalidChannelDescriptor;
  auto *Start = static_cast<char *>(IsLinear ? Linear.devPtr : Pitched.devPtr);
  const size_t Width =
      IsLinear ? Linear.sizeInBytes / Texel->bytes() : Pitched.width;
  const size_t Height = IsLinear ? 1 : Pitched.height;
  const size_t Pitch = IsLinear ? 0 : Pitched.pitchInBytes;
  Made.Texel = *Texel;
  Made.Shape = IsLinear ? Layout::Linear : Layout::Flat;
  Made.ReportedSize = {Width, IsLinear ? 0 : Height, 0};
  Made.Levels = {
      {.Start = Start,
       .Size = {static_cast<int>(Width), static_cast<int>(Height), 1},
       .Pitch = Pitch}};
  if (const cudaError_t Refused = checkReadMode(Made, Given.f))
    return Refused;
  return invalidUnless(
      Start && isAddrAligned(Align(TextureAlignment), Start) &&
      Width <= (IsLinear ? mostLinearTexels(*Texel) : MaxTexture2D.X) &&
      Height <= MaxPitchedTextureHeight && Pitch <= MaxTexturePitch &&
      Pitch % TexturePitchAlignment == 0);
}

static cudaError_t bindResource(Texture &Made) {
  switch (Made.Resource.resType) {
  case cudaResourceTypeArray: {
    const cudaArray *Array = Made.Resource.res.array.array;
    return exists(Array) ? bindArrays(Made, *Array)
                         : cudaErrorInvalidResourceHandle;
  }
  case cudaResourceTypeMipmappedArray: {
    const cudaMipmappedArray *Mipmap = Made.Resource.res.mipmap.mipmap;
    return exists(Mipmap) ? bindArrays(Made, Mipmap->Levels)
                          : cudaErrorInvalidResourceHandle;
  }
  case cudaResourceTypeLinear:
  case cudaResourceTypePitch2D:
    return bindMemory(Made);
  }
  return cudaErrorInvalidValue;
}

static cudaError_t checkSettings(const Texture &Made) {
  const cudaTextureDesc &Settings = Made.Settings;
  const bool IsFloat = Made.Texel.Kind == Format::Float;
  const bool CanNormalize = !IsFloat && Made.Texel.ChannelBits < 32;
  const bool Normalizes = Settings.readMode == cudaReadModeNormalizedFloat;
  if (Settings.filterMode == cudaFilterModeLinear && !IsFloat &&
      !(CanNormalize && Normalizes))
    return cudaErrorInvalidFilterSetting;
  if (Normalizes && !CanNormalize)
    return cudaErrorInvalidNormSetting;
  return invalidUnless(Settings.filterMode <= cudaFilterModeLinear &&
                       *max_element(Settings.addressMode) <=
                           cudaAddressModeBorder);
}

static cudaError_t publish(unsigned long long &Handle, Texture Made,
                           const Device &Own) {
  Handle = addObject(std::move(Made), Own.Number);
  return Handle != 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

/// On a GPU, destroying what does not exist is no error.
static cudaError_t destroy(uint64_t Handle, bool IsSurface) {
  return onDevice([&](Device &) {
    if (findObject(Handle, IsSurface))
      removeObject(Handle);
    return cudaSuccess;
  });
}

template <typename Description>
static cudaError_t describe(Description *Result, uint64_t Handle,
                            bool IsSurface, Description Texture::*Part) {
  return onDevice([&](Device &) {
    const Texture *Found = findObject(Handle, IsSurface);
    return Found ? give(Result, Found->*Part) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *Handle,
                                    const cudaResourceDesc *Resource,
                                    const cudaTextureDesc *Settings,
                                    const cudaResourceViewDesc *View) {
  return onDevice([&](Device &Own) {
    if (!Handle || !Resource)
      return cudaErrorInvalidValue;
    if (!Settings)
      return cudaErrorInvalidResourceHandle;
    if (View)
      stop("the CPU device does not support resource views, the last argument "
           "of cudaCreateTextureObject");
    Texture Made = {.Resource = *Resource, .Settings = *Settings};
    if (const cudaError_t Refused = bindResource(Made))
      return Refused;
    if (const cudaError_t Refused = checkSettings(Made))
      return Refused;
#if CUDART_VERSION >= 12000
    Made.IsSeamless = Settings->seamlessCubemap;
#endif
    encodeBorder(Made);
    return publish(*Handle, std::move(Made), Own);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *Handle,
                                    const cudaResourceDesc *Resource) {
  return onDevice([&](Device &Own) {
    if (!Handle || !Resource || Resource->resType != cudaResourceTypeArray)
      return cudaErrorInvalidValue;
    Texture Made = {.IsSurface = true, .Resource = *Resource};
    const cudaError_t Refused = bindResource(Made);
    return Refused ? Refused : publish(*Handle, std::move(Made), Own);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t Handle) {
  return destroy(Handle, /*IsSurface=*/false);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t Handle) {
  return destroy(Handle, /*IsSurface=*/true);
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *Resource,
                                             cudaTextureObject_t Handle) {
  return describe(Resource, Handle, /*IsSurface=*/false, &Texture::Resource);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *Settings,
                                            cudaTextureObject_t Handle) {
  return describe(Settings, Handle, /*IsSurface=*/false, &Texture::Settings);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc *Resource,
                                             cudaSurfaceObject_t Handle) {
  return describe(Resource, Handle, /*IsSurface=*/true, &Texture::Resource);
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(
    size_t *Width, const cudaChannelFormatDesc *Description, int Number) {
  return forDevice(Number, [&] {
    if (!Description)
      return cudaErrorInvalidValue;
    const std::optional<Format> Texel = formatOf(*Description);
    return Texel ? give(Width, mostLinearTexels(*Texel))
                 : cudaErrorInvalidChannelDescriptor;
  });
}
