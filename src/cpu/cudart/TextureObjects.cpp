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

static size_t maxLinearTexels(const Format &Texel) {
  return std::min(MaxLinearTexels, MaxLinearTextureBytes / Texel.bytes());
}

static cudaError_t checkReadMode(const Texture &Tex,
                                 cudaChannelFormatKind Kind) {
  return !Tex.IsSurface && isNormalizedKind(Kind) && !Tex.givesFloats()
             ? cudaErrorInvalidNormSetting
             : cudaSuccess;
}

static void setShape(Texture &Tex, const cudaArray &Base) {
  auto [Width, Height, Depth] = Base.Size;
  const bool IsLayered = Base.Flags & cudaArrayLayered;
  if (Base.Flags & cudaArrayCubemap) {
    Tex.Shape = Layout::Cube;
    if (!Tex.IsSurface)
      Depth = IsLayered ? Depth / CubeFaces : 0;
  } else if (IsLayered && Height == 0) {
    Tex.Shape = Layout::Layered1D;
    std::swap(Height, Depth);
  } else if (!IsLayered && Depth != 0) {
    Tex.Shape = Layout::Volume;
  }
  Tex.ReportedSize = {Width, Height == 0 && !Tex.IsSurface ? 1 : Height, Depth};
}

static cudaError_t bindArrays(Texture &Tex, ArrayRef<cudaArray> Levels) {
  setShape(Tex, Levels.front());
  Tex.Texel = Levels.front().Texel;
  for (const cudaArray &Level : Levels)
    Tex.Levels.push_back(Level.Data);
  return checkReadMode(Tex, Levels.front().Description.f);
}

static cudaError_t bindMemory(Texture &Tex) {
  const auto &Linear = Tex.Resource.res.linear;
  const auto &Pitched = Tex.Resource.res.pitch2D;
  const bool IsLinear = Tex.Resource.resType == cudaResourceTypeLinear;
  const cudaChannelFormatDesc &Channels = IsLinear ? Linear.desc : Pitched.desc;
  const std::optional<Format> Texel = formatOf(Channels);
  if (!Texel)
    return cudaErrorInvalidChannelDescriptor;
  auto *Start = static_cast<char *>(IsLinear ? Linear.devPtr : Pitched.devPtr);
  const size_t Width =
      IsLinear ? Linear.sizeInBytes / Texel->bytes() : Pitched.width;
  const size_t Height = IsLinear ? 1 : Pitched.height;
  const size_t Pitch = IsLinear ? 0 : Pitched.pitchInBytes;
  Tex.Texel = *Texel;
  Tex.Shape = IsLinear ? Layout::Linear : Layout::Flat;
  Tex.ReportedSize = {Width, IsLinear ? 0 : Height, 0};
  Tex.Levels = {{.Start = Start,
                 .Size = {static_cast<int>(Width), static_cast<int>(Height), 1},
                 .Pitch = Pitch}};
  if (const cudaError_t Failure = checkReadMode(Tex, Channels.f))
    return Failure;
  return invalidUnless(
      Start && isAddrAligned(Align(TextureAlignment), Start) &&
      Width <= (IsLinear ? maxLinearTexels(*Texel) : MaxTexture2D.X) &&
      Height <= MaxPitchedTextureHeight && Pitch <= MaxTexturePitch &&
      Pitch % TexturePitchAlignment == 0);
}

static cudaError_t bindResource(Texture &Tex) {
  switch (Tex.Resource.resType) {
  case cudaResourceTypeArray: {
    const cudaArray *Array = Tex.Resource.res.array.array;
    return exists(Array) ? bindArrays(Tex, *Array)
                         : cudaErrorInvalidResourceHandle;
  }
  case cudaResourceTypeMipmappedArray: {
    const cudaMipmappedArray *Mipmap = Tex.Resource.res.mipmap.mipmap;
    return exists(Mipmap) ? bindArrays(Tex, Mipmap->Levels)
                          : cudaErrorInvalidResourceHandle;
  }
  case cudaResourceTypeLinear:
  case cudaResourceTypePitch2D:
    return bindMemory(Tex);
  }
  return cudaErrorInvalidValue;
}

static cudaError_t checkSettings(const Texture &Tex) {
  const cudaTextureDesc &Settings = Tex.Settings;
  const bool IsFloat = Tex.Texel.Kind == Format::Float;
  const bool CanNormalize = !IsFloat && Tex.Texel.ChannelBits < 32;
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

static cudaError_t createHandle(unsigned long long &Handle, Texture Tex,
                                const Device &Dev) {
  Handle = addObject(std::move(Tex), Dev.Ordinal);
  return Handle != 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

/// As on a GPU, destroying an object that does not exist is not an error.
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
    const Texture *Tex = findObject(Handle, IsSurface);
    return Tex ? store(Result, Tex->*Part) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *Handle,
                                    const cudaResourceDesc *Resource,
                                    const cudaTextureDesc *Settings,
                                    const cudaResourceViewDesc *View) {
  return onDevice([&](Device &Dev) {
    if (!Handle || !Resource)
      return cudaErrorInvalidValue;
    if (!Settings)
      return cudaErrorInvalidResourceHandle;
    if (View)
      stop("the CPU device does not support resource views, the last argument "
           "of cudaCreateTextureObject");
    Texture Tex = {.Resource = *Resource, .Settings = *Settings};
    if (const cudaError_t Failure = bindResource(Tex))
      return Failure;
    if (const cudaError_t Failure = checkSettings(Tex))
      return Failure;
#if CUDART_VERSION >= 12000
    Tex.IsSeamless = Settings->seamlessCubemap;
#endif
    encodeBorder(Tex);
    return createHandle(*Handle, std::move(Tex), Dev);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *Handle,
                                    const cudaResourceDesc *Resource) {
  return onDevice([&](Device &Dev) {
    if (!Handle || !Resource || Resource->resType != cudaResourceTypeArray)
      return cudaErrorInvalidValue;
    Texture Tex = {.IsSurface = true, .Resource = *Resource};
    const cudaError_t Failure = bindResource(Tex);
    return Failure ? Failure : createHandle(*Handle, std::move(Tex), Dev);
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
    size_t *Width, const cudaChannelFormatDesc *Description, int Ordinal) {
  return forDevice(Ordinal, [&] {
    if (!Description)
      return cudaErrorInvalidValue;
    const std::optional<Format> Texel = formatOf(*Description);
    return Texel ? store(Width, maxLinearTexels(*Texel))
                 : cudaErrorInvalidChannelDescriptor;
  });
}
