// Arrays, textures and surfaces. These are the runtime's objects under other
// names.

#include "cpu/driver/Api.h"

using namespace llvm;
using namespace warpheat::cpu;

static cudaChannelFormatDesc texelOf(CUarray_format Format, unsigned Channels) {
  auto Describe = [&](cudaChannelFormatKind Kind, int Bits) {
    auto Width = [&](unsigned Index) { return Index < Channels ? Bits : 0; };
    return cudaChannelFormatDesc{Width(0), Width(1), Width(2), Width(3), Kind};
  };
  switch (Format) {
  case CU_AD_FORMAT_UNSIGNED_INT8:
  case CU_AD_FORMAT_UNSIGNED_INT16:
  case CU_AD_FORMAT_UNSIGNED_INT32:
    return Describe(cudaChannelFormatKindUnsigned,
                    8 << (Format - CU_AD_FORMAT_UNSIGNED_INT8));
  case CU_AD_FORMAT_SIGNED_INT8:
  case CU_AD_FORMAT_SIGNED_INT16:
  case CU_AD_FORMAT_SIGNED_INT32:
    return Describe(cudaChannelFormatKindSigned,
                    8 << (Format - CU_AD_FORMAT_SIGNED_INT8));
  case CU_AD_FORMAT_HALF:
    return Describe(cudaChannelFormatKindFloat, 16);
  case CU_AD_FORMAT_FLOAT:
    return Describe(cudaChannelFormatKindFloat, 32);
  default:
    return Describe(cudaChannelFormatKindNone, 0);
  }
}

CUresult cuArray3DCreate(CUarray *NewArray,
                         const CUDA_ARRAY3D_DESCRIPTOR *Desc) {
  return inContext([&] {
    if (!Desc)
      return cudaErrorInvalidValue;
    const cudaChannelFormatDesc Texel =
        texelOf(Desc->Format, Desc->NumChannels);
    return cudaMalloc3DArray(reinterpret_cast<cudaArray_t *>(NewArray), &Texel,
                             {Desc->Width, Desc->Height, Desc->Depth},
                             Desc->Flags);
  });
}

CUresult cuArrayCreate(CUarray *NewArray, const CUDA_ARRAY_DESCRIPTOR *Desc) {
  if (!Desc)
    return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR Flat = {.Width = Desc->Width,
                                        .Height = Desc->Height,
                                        .Format = Desc->Format,
                                        .NumChannels = Desc->NumChannels};
  return cuArray3DCreate(NewArray, &Flat);
}

CUresult cuArrayDestroy(CUarray Array) {
  return inContext([&] { return cudaFreeArray(asArray(Array)); });
}

static cudaResourceDesc resourceOf(const CUDA_RESOURCE_DESC &Desc) {
  cudaResourceDesc Resource = {.resType =
                                   static_cast<cudaResourceType>(Desc.resType)};
  const auto &Linear = Desc.res.linear;
  const auto &Pitched = Desc.res.pitch2D;
  if (Desc.resType == CU_RESOURCE_TYPE_ARRAY)
    Resource.res.array = {asArray(Desc.res.array.hArray)};
  else if (Desc.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    Resource.res.mipmap = {reinterpret_cast<cudaMipmappedArray_t>(
        Desc.res.mipmap.hMipmappedArray)};
  else if (Desc.resType == CU_RESOURCE_TYPE_LINEAR)
    Resource.res.linear = {asPointer(Linear.devPtr),
                           texelOf(Linear.format, Linear.numChannels),
                           Linear.sizeInBytes};
  else
    Resource.res.pitch2D = {
        asPointer(Pitched.devPtr), texelOf(Pitched.format, Pitched.numChannels),
        Pitched.width, Pitched.height, Pitched.pitchInBytes};
  return Resource;
}

/// Returns true for integers of 8 or 16 bits, which the driver reads as
/// normalized floats by default.
static bool holdsNarrowIntegers(const cudaResourceDesc &Resource) {
  cudaChannelFormatDesc Texel = {};
  cudaArray_t Array = Resource.res.array.array;
  if (Resource.resType == cudaResourceTypeMipmappedArray)
    cudaGetMipmappedArrayLevel(&Array, Resource.res.mipmap.mipmap, 0);
  if (Resource.resType == cudaResourceTypeLinear)
    Texel = Resource.res.linear.desc;
  else if (Resource.resType == cudaResourceTypePitch2D)
    Texel = Resource.res.pitch2D.desc;
  else
    cudaGetChannelDesc(&Texel, Array);
  return Texel.f != cudaChannelFormatKindFloat && Texel.x < 32;
}

CUresult cuTexObjectCreate(CUtexObject *Handle,
                           const CUDA_RESOURCE_DESC *Source,
                           const CUDA_TEXTURE_DESC *Desc,
                           const CUDA_RESOURCE_VIEW_DESC *View) {
  return inContext([&] {
    if (!Source || !Desc)
      return cudaErrorInvalidValue;
    const cudaResourceDesc Resource = resourceOf(*Source);
    auto Has = [&](unsigned Flag) { return (Desc->flags & Flag) != 0 ? 1 : 0; };
    cudaTextureDesc Settings = {
        .filterMode = static_cast<cudaTextureFilterMode>(Desc->filterMode),
        .readMode =
            Has(CU_TRSF_READ_AS_INTEGER) == 0 && holdsNarrowIntegers(Resource)
                ? cudaReadModeNormalizedFloat
                : cudaReadModeElementType,
        .sRGB = Has(CU_TRSF_SRGB),
        .normalizedCoords = Has(CU_TRSF_NORMALIZED_COORDINATES),
        .maxAnisotropy = Desc->maxAnisotropy,
        .mipmapFilterMode =
            static_cast<cudaTextureFilterMode>(Desc->mipmapFilterMode),
        .mipmapLevelBias = Desc->mipmapLevelBias,
        .minMipmapLevelClamp = Desc->minMipmapLevelClamp,
        .maxMipmapLevelClamp = Desc->maxMipmapLevelClamp,
        .disableTrilinearOptimization =
            Has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION)};
    copy(Desc->borderColor, Settings.borderColor);
    transform(Desc->addressMode, Settings.addressMode, [](CUaddress_mode Mode) {
      return static_cast<cudaTextureAddressMode>(Mode);
    });
    return cudaCreateTextureObject(
        Handle, &Resource, &Settings,
        reinterpret_cast<const cudaResourceViewDesc *>(View));
  });
}

CUresult cuTexObjectDestroy(CUtexObject Texture) {
  return inContext([&] { return cudaDestroyTextureObject(Texture); });
}

CUresult cuSurfObjectCreate(CUsurfObject *Handle,
                            const CUDA_RESOURCE_DESC *Source) {
  return inContext([&] {
    if (!Source)
      return cudaErrorInvalidValue;
    const cudaResourceDesc Resource = resourceOf(*Source);
    return cudaCreateSurfaceObject(Handle, &Resource);
  });
}

CUresult cuSurfObjectDestroy(CUsurfObject Surface) {
  return inContext([&] { return cudaDestroySurfaceObject(Surface); });
}
