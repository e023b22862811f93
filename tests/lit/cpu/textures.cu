// Textures give the hardware's bits. Each line of output is one way of
// fetching, with a digest of 512 random fetches for each format in `Formats`.
// The digests were recorded from an H200, with CUDA 13.0.

// RUN: %scratch && %use-device
// RUN: warpheat %nvcc -O2 %s -o app && ./app | FileCheck %s --match-full-lines
// RUN: warpheat %clang -O2 %s %cudart -o app && ./app | FileCheck %s --match-full-lines

// CHECK: 1d point: bec106 8cddb6 710748 ce8625 9dd039 a9eff0 f76055
// CHECK: 1d wrap: 2adf7a 4597c2 fd004d b8312e 872d31 011cad bef862
// CHECK: 1d border: 8bfb56 5dcc1f 2f8c7e 54afbc e9cb6c eef791 a71f81
// CHECK: 2d point: a42956 7caa03 6ff431 eb3c38 56150a 24805d 2e3c48
// CHECK: 2d integers: 20bed3 c911d5 27c004 a3dd06 855d61 38b967 27c004
// CHECK: 2d clamp: d0c557 74c5fe e33e63 febb41 0fbbcc 27e669 7965ac
// CHECK: 2d wrap: d709ad 0f07cf 2955c6 71087b 17c1e4 dd98ec bc856e
// CHECK: 2d wrap in texels: d0c557 74c5fe e33e63 febb41 0fbbcc 27e669 7965ac
// CHECK: 2d mirror: e264d7 6e0f74 506303 2bc94d c1e221 a22f6c a5ea6c
// CHECK: 2d border: becafa eb18c5 41536d cba995 ed1a85 9de05a cbc62f
// CHECK: 2d pitched: e85645 43de3a 25f175 ae69ed c4d03f 600539 4e22eb
// CHECK: 2d offset: f2e2c8 22302c 5c4984 044585 00ed35 f4b808 2288f7
// CHECK: 3d point: 0c4e79 1d8d2a 7a5b7c 1e03dd 0b7d0b 2d350e ec4266
// CHECK: 3d clamp: f53aa8 ce636f ab183b e1d4f1 418d13 38e884 74c88f
// CHECK: 3d wrap: be18cd fc2b4d ba6aea 4caa66 33ebb6 80f89c 3a3ce7
// CHECK: 1d layers: 69c785 f72847 378de5 1fdda7 3684a5 2e8dd9 a7ff32
// CHECK: 2d layers: d113e8 b096ec e95a96 a764ce f1532b 33f5e8 732d48
// CHECK: cube point: aa3044 32c455 c27c8e 1d7707 641888 bf3f5d 6b91fe
// CHECK: cube: 46b812 8a6749 fb4c68 a71648 cf298a d97704 c4e7e1
// CHECK: cube seamless: f793bd ce4d65 e1a74a b679a3 62cf10 19b4aa 19db5b
// CHECK: cube layers: b5b544 8a3f13 ee0257 bebf79 54f131 2d62ca ecab23
// CHECK: 1d level: 7a184b 8e0106 6f956a 1e6f9b 3cde19 3e317c 39362f
// CHECK: 2d nearest level: 6add71 eb2cd1 70c7f5 fbfb1a 5bd68a 9754be bc5141
// CHECK: 2d two levels: 3278b1 4ee928 f10783 2d5311 c79e49 d5c885 e73e7b
// CHECK: 2d level: aa9bd1 f7b677 947975 fdf36f e05168 a48cd9 4affdf
// CHECK: 2d biased level: 3ab5ed 4d164b 7678b9 b13e1f b515b9 2a47a9 962cd8
// CHECK: 3d level: baab2e 8b4a2a 552a3b 0213ad 5d3d67 82da6c a6ffdc
// CHECK: 2d layers level: 861967 1ecd1d 32a5ad 1303a9 5bc001 0a42a4 083105
// CHECK: cube level: be2208 fa471b e697f2 8fa87b d82761 911198 3c9227
// CHECK: 1d gradients: 31fc1a 66a7d3 bc8d6f 5f1922 fece30 dd806d 5a3748
// CHECK: 2d gradients: b28a4e 07acea d58731 be4ef3 efe1ca 7c831d 946c45
// CHECK: 2d odd gradients: 8487fb 9bd70f 7c7cbf 55e193 8666b9 92f356 7f5696
// CHECK: gather: b4f5bd a2387b a9c6d2 041817 5126ff a4ab13 73d765
// CHECK: gather integers: eff90e 41d99c 318479 a4b79f 4cf677 be5e79 318479
// CHECK: index: e52c4c f47838 6a37fa b4e714 d8312c 9c7270 b027e6
// CHECK: index integers: e52c4c f47838 d90c7e a55909 5ce3d4 5233b0 d90c7e

#include "Test.h"

#include <cstdint>
#include <initializer_list>

namespace {

enum class Fetch : uint8_t {
  Line,
  Plane,
  Volume,
  Lines,
  Planes,
  Cube,
  Cubes,
  LineLevel,
  PlaneLevel,
  VolumeLevel,
  PlanesLevel,
  CubeLevel,
  LineGradients,
  PlaneGradients,
  Gather,
  Index,
  Offset
};

struct Sample {
  float X, Y, Z, Level;
  float2 AlongX, AlongY;
  int Layer;
  uint4 Result;
};

struct Case {
  const char *Name;
  Fetch How;
  cudaExtent Size;
  cudaTextureAddressMode Mode;
  unsigned Options;
  unsigned ArrayFlags = 0;
};

struct Format {
  int Bits, Channels;
  cudaChannelFormatKind Kind;
  bool IsSrgb = false;
};

} // namespace

// The options of a case.
constexpr unsigned Linear = 1, Normalized = 2, Mipmapped = 4, BlendLevels = 8,
                   Biased = 16, Pitched = 32, Integers = 64, Seamless = 128;
constexpr unsigned Trilinear = Linear | Normalized | Mipmapped | BlendLevels;
constexpr auto Wrap = cudaAddressModeWrap, Clamp = cudaAddressModeClamp,
               Mirror = cudaAddressModeMirror, Border = cudaAddressModeBorder;
constexpr unsigned Layered = cudaArrayLayered, Cubemap = cudaArrayCubemap;
constexpr unsigned NumSamples = 512;

constexpr Format Formats[] = {{32, 2, cudaChannelFormatKindFloat},
                              {16, 1, cudaChannelFormatKindFloat},
                              {8, 4, cudaChannelFormatKindUnsigned},
                              {8, 2, cudaChannelFormatKindSigned},
                              {16, 1, cudaChannelFormatKindUnsigned},
                              {16, 4, cudaChannelFormatKindSigned},
                              {8, 4, cudaChannelFormatKindUnsigned, true}};

constexpr Case Cases[] = {
    {"1d point", Fetch::Line, {37, 0, 0}, Clamp, 0},
    {"1d wrap", Fetch::Line, {1000, 0, 0}, Wrap, Linear | Normalized},
    {"1d border", Fetch::Line, {37, 0, 0}, Border, Linear},
    {"2d point", Fetch::Plane, {37, 21, 0}, Mirror, Normalized},
    {"2d integers", Fetch::Plane, {37, 21, 0}, Border, Integers},
    {"2d clamp", Fetch::Plane, {37, 21, 0}, Clamp, Linear},
    {"2d wrap", Fetch::Plane, {37, 21, 0}, Wrap, Linear | Normalized},
    {"2d wrap in texels", Fetch::Plane, {37, 21, 0}, Wrap, Linear},
    {"2d mirror", Fetch::Plane, {9001, 3, 0}, Mirror, Linear | Normalized},
    {"2d border", Fetch::Plane, {5, 4, 0}, Border, Linear | Normalized},
    {"2d pitched", Fetch::Plane, {37, 21, 0}, Clamp, Linear | Pitched},
    {"2d offset", Fetch::Offset, {37, 21, 0}, Wrap, Linear | Normalized},
    {"3d point", Fetch::Volume, {7, 5, 11}, Border, 0},
    {"3d clamp", Fetch::Volume, {7, 5, 11}, Clamp, Linear},
    {"3d wrap", Fetch::Volume, {7, 5, 11}, Wrap, Linear | Normalized},
    {"1d layers", Fetch::Lines, {9, 0, 3}, Border, Linear, Layered},
    {"2d layers", Fetch::Planes, {9, 5, 3}, Clamp, Linear, Layered},
    {"cube point", Fetch::Cube, {8, 8, 6}, Wrap, Normalized, Cubemap},
    {"cube", Fetch::Cube, {8, 8, 6}, Wrap, Linear | Normalized, Cubemap},
    {"cube seamless",
     Fetch::Cube,
     {4, 4, 6},
     Clamp,
     Linear | Normalized | Seamless,
     Cubemap},
    {"cube layers",
     Fetch::Cubes,
     {4, 4, 12},
     Clamp,
     Linear | Normalized,
     Cubemap | Layered},
    {"1d level", Fetch::LineLevel, {37, 0, 0}, Mirror, Trilinear},
    {"2d nearest level",
     Fetch::PlaneLevel,
     {37, 21, 0},
     Wrap,
     Normalized | Mipmapped},
    {"2d two levels",
     Fetch::PlaneLevel,
     {37, 21, 0},
     Wrap,
     Trilinear & ~Linear},
    {"2d level", Fetch::PlaneLevel, {37, 21, 0}, Border, Trilinear},
    {"2d biased level",
     Fetch::PlaneLevel,
     {37, 21, 0},
     Clamp,
     Trilinear | Biased},
    {"3d level", Fetch::VolumeLevel, {9, 12, 8}, Wrap, Trilinear},
    {"2d layers level",
     Fetch::PlanesLevel,
     {16, 8, 3},
     Wrap,
     Trilinear,
     Layered},
    {"cube level", Fetch::CubeLevel, {8, 8, 6}, Clamp, Trilinear, Cubemap},
    {"1d gradients", Fetch::LineGradients, {64, 0, 0}, Wrap, Trilinear},
    {"2d gradients", Fetch::PlaneGradients, {64, 32, 0}, Wrap, Trilinear},
    {"2d odd gradients",
     Fetch::PlaneGradients,
     {50, 37, 0},
     Wrap,
     Trilinear | Biased},
    {"gather", Fetch::Gather, {9, 5, 0}, Clamp, 0, cudaArrayTextureGather},
    {"gather integers",
     Fetch::Gather,
     {9, 5, 0},
     Border,
     Integers,
     cudaArrayTextureGather},
    {"index", Fetch::Index, {100, 0, 0}, Clamp, 0},
    {"index integers", Fetch::Index, {100, 0, 0}, Clamp, Integers}};

/// A texture returns what its settings say, whatever type the fetch asks for.
static __device__ float4 fetch(cudaTextureObject_t From, Fetch How,
                               const Sample &At) {
  float4 Moved = {};
  switch (How) {
  case Fetch::Line:
    return tex1D<float4>(From, At.X);
  case Fetch::Plane:
    return tex2D<float4>(From, At.X, At.Y);
  case Fetch::Volume:
    return tex3D<float4>(From, At.X, At.Y, At.Z);
  case Fetch::Lines:
    return tex1DLayered<float4>(From, At.X, At.Layer);
  case Fetch::Planes:
    return tex2DLayered<float4>(From, At.X, At.Y, At.Layer);
  case Fetch::Cube:
    return texCubemap<float4>(From, At.X - 0.5F, At.Y - 0.5F, At.Z - 0.5F);
  case Fetch::Cubes:
    return texCubemapLayered<float4>(From, At.X - 0.5F, At.Y - 0.5F,
                                     At.Z - 0.5F, At.Layer);
  case Fetch::LineLevel:
    return tex1DLod<float4>(From, At.X, At.Level);
  case Fetch::PlaneLevel:
    return tex2DLod<float4>(From, At.X, At.Y, At.Level);
  case Fetch::VolumeLevel:
    return tex3DLod<float4>(From, At.X, At.Y, At.Z, At.Level);
  case Fetch::PlanesLevel:
    return tex2DLayeredLod<float4>(From, At.X, At.Y, At.Layer, At.Level);
  case Fetch::CubeLevel:
    return texCubemapLod<float4>(From, At.X - 0.5F, At.Y - 0.5F, At.Z - 0.5F,
                                 At.Level);
  case Fetch::LineGradients:
    return tex1DGrad<float4>(From, At.X, At.AlongX.x, At.AlongY.x);
  case Fetch::PlaneGradients:
    return tex2DGrad<float4>(From, At.X, At.Y, At.AlongX, At.AlongY);
  case Fetch::Gather:
    return tex2Dgather<float4>(From, At.X, At.Y, At.Layer & 1);
  case Fetch::Index:
    return tex1Dfetch<float4>(From, static_cast<int>(At.X));
  case Fetch::Offset:
    asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {-3, 2};"
        : "=f"(Moved.x), "=f"(Moved.y), "=f"(Moved.z), "=f"(Moved.w)
        : "l"(From), "f"(At.X), "f"(At.Y));
  }
  return Moved;
}

__global__ void fetchAll(cudaTextureObject_t From, Fetch How, Sample *All) {
  Sample &At = All[threadIdx.x];
  const float4 Got = fetch(From, How, At);
  At.Result = {__float_as_uint(Got.x), __float_as_uint(Got.y),
               __float_as_uint(Got.z), __float_as_uint(Got.w)};
}

static uint64_t Seed;

static uint32_t randomBits() {
  Seed = (Seed * 6364136223846793005) + 1442695040888963407;
  return Seed >> 32;
}

/// Returns a number from -1/4 to 5/4 of \p Range, with only one rounding.
static float randomAround(size_t Range) {
  const int Steps = static_cast<int>(randomBits() % (6 << 24)) - (1 << 24);
  return static_cast<float>(0x1p-26 * Steps * static_cast<double>(Range));
}

/// Floats get either sign, and one of 16 exponents around that of 1.
static void fillRandomly(uint32_t *Words, size_t Count, const Format &Texel) {
  for (size_t I = 0; I < Count; ++I) {
    Words[I] = randomBits();
    if (Texel.Kind == cudaChannelFormatKindFloat)
      Words[I] = Texel.Bits == 32 ? (Words[I] & 0x87ffffff) + 0x3c000000
                                  : (Words[I] & 0xbfffbfff) + 0x20002000;
  }
}

static size_t atLeastOne(size_t Size) { return Size > 1 ? Size : 1; }

static cudaResourceDesc makeResource(const Case &Tried, const Format &Texel) {
  constexpr size_t NumWords = 1 << 16;
  static auto *Words = shared<uint32_t>(NumWords);
  fillRandomly(Words, NumWords, Texel);
  const int Rest = Texel.Channels == 4 ? Texel.Bits : 0;
  const cudaChannelFormatDesc Channels = cudaCreateChannelDesc(
      Texel.Bits, Texel.Channels > 1 ? Texel.Bits : 0, Rest, Rest, Texel.Kind);
  const size_t Bytes = Texel.Bits * Texel.Channels / 8;
  cudaResourceDesc Made = {};
  auto Fill = [&](cudaArray_t Array, const uint32_t *From) {
    cudaExtent Size = {};
    EXPECT(!cudaArrayGetInfo(nullptr, &Size, nullptr, Array));
    cudaMemcpy3DParms Copy = {};
    Copy.extent = {Size.width, atLeastOne(Size.height), atLeastOne(Size.depth)};
    Copy.srcPtr = {const_cast<uint32_t *>(From), Size.width * Bytes, Size.width,
                   Copy.extent.height};
    Copy.dstArray = Array;
    Copy.kind = cudaMemcpyDefault;
    EXPECT(!cudaMemcpy3D(&Copy));
  };
  if (Tried.How == Fetch::Index || (Tried.Options & Pitched)) {
    void *Memory = nullptr;
    EXPECT(!cudaMalloc(&Memory, NumWords) &&
           !cudaMemcpy(Memory, Words, NumWords, cudaMemcpyDefault));
    Made.resType = cudaResourceTypePitch2D;
    Made.res.pitch2D = {Memory, Channels, Tried.Size.width, Tried.Size.height,
                        320};
    if (Tried.How == Fetch::Index) {
      Made = {};
      Made.resType = cudaResourceTypeLinear;
      Made.res.linear = {Memory, Channels, Tried.Size.width * Bytes};
    }
  } else if (Tried.Options & Mipmapped) {
    Made.resType = cudaResourceTypeMipmappedArray;
    EXPECT(!cudaMallocMipmappedArray(&Made.res.mipmap.mipmap, &Channels,
                                     Tried.Size, 4, Tried.ArrayFlags));
    for (size_t Level = 0; Level < 4; ++Level) {
      cudaArray_t Array = nullptr;
      EXPECT(
          !cudaGetMipmappedArrayLevel(&Array, Made.res.mipmap.mipmap, Level));
      Fill(Array, Words + (Level * 4096));
    }
  } else {
    EXPECT(!cudaMalloc3DArray(&Made.res.array.array, &Channels, Tried.Size,
                              Tried.ArrayFlags));
    Fill(Made.res.array.array, Words);
  }
  return Made;
}

static cudaTextureDesc settingsFor(const Case &Tried, const Format &Texel) {
  auto Filter = [&](unsigned Option) {
    return Tried.Options & Option ? cudaFilterModeLinear : cudaFilterModePoint;
  };
  cudaTextureDesc Settings = {};
  for (cudaTextureAddressMode &Mode : Settings.addressMode)
    Mode = Tried.Mode;
  Settings.filterMode = Filter(Linear);
  if (Texel.Kind != cudaChannelFormatKindFloat && !(Tried.Options & Integers))
    Settings.readMode = cudaReadModeNormalizedFloat;
  Settings.sRGB = Texel.IsSrgb;
  for (float &Colour : Settings.borderColor)
    Colour = randomAround(1);
  Settings.normalizedCoords = (Tried.Options & Normalized) != 0;
  Settings.seamlessCubemap = (Tried.Options & Seamless) != 0;
  Settings.mipmapFilterMode = Filter(BlendLevels);
  Settings.maxMipmapLevelClamp = 9;
  if (Tried.Options & Biased) {
    Settings.mipmapLevelBias = -0.7F;
    Settings.minMipmapLevelClamp = 0.3F;
    Settings.maxMipmapLevelClamp = 2.6F;
  }
  return Settings;
}

static uint32_t digestOf(const Case &Tried, const Format &Texel) {
  static auto *Samples = shared<Sample>(NumSamples);
  Seed = 1;
  const cudaResourceDesc Resource = makeResource(Tried, Texel);
  const cudaTextureDesc Settings = settingsFor(Tried, Texel);
  cudaTextureObject_t Texture = 0;
  EXPECT(!cudaCreateTextureObject(&Texture, &Resource, &Settings, nullptr));
  finish();
  const cudaExtent Range =
      Tried.Options & Normalized ? cudaExtent{1, 1, 1} : Tried.Size;
  auto Slope = [] { return randomAround(1) / 8; };
  for (unsigned I = 0; I < NumSamples; ++I)
    Samples[I] = {randomAround(Range.width),
                  randomAround(Range.height),
                  randomAround(Range.depth),
                  randomAround(3),
                  {Slope(), -Slope()},
                  {Slope(), Slope()},
                  static_cast<int>(randomBits() % 4),
                  {}};
  fetchAll<<<1, NumSamples>>>(Texture, Tried.How, Samples);
  finish();
  EXPECT(!cudaDestroyTextureObject(Texture));

  uint64_t Digest = 0;
  for (unsigned I = 0; I < NumSamples; ++I) {
    const uint4 Got = Samples[I].Result;
    for (const uint32_t Word : {Got.x, Got.y, Got.z, Got.w})
      Digest = (Digest ^ (Digest >> 29) ^ Word) * 0x9e3779b97f4a7c15;
  }
  return Digest >> 40;
}

int main() {
  for (const Case &Tried : Cases) {
    std::printf("%s:", Tried.Name);
    for (const Format &Texel : Formats)
      std::printf(" %06x", digestOf(Tried, Texel));
    std::printf("\n");
  }
}
