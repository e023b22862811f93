// Finds the texels of a fetch, and their weights.
//
// The programming guide says that a coordinate's fraction has 8 bits. So do the
// weights themselves, which are not the products of those fractions. The
// hardware starts with a weight of 256 and splits it again and again, rounding
// each time: between two mipmap levels, then along z, x and y. For example,
// fractions of 3/256 in x and 100/256 in y split 256 into 253 and 3, and those
// into 154 + 99 and 2 + 1. The weights therefore always add up to 256.

#include "cpu/texture/Fetch.h"

#include "cpu/texture/Cubemap.h"
#include "cpu/texture/Texels.h"

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

using namespace llvm;

namespace warpheat::cpu::texture {
namespace {

/// The two texels that a coordinate lies between, along one axis.
struct Span {
  /// An index outside the image stands for the border, or for another face.
  std::array<int, 2> Indices = {};
  /// The weight of the second texel, in 256ths.
  int Fraction = 0;
};

class Sampler {
public:
  Sampler(const Texture &From, const Fetch &Request);

  Channels sample() const;
  Channels gather() const;

private:
  void projectOntoCube();
  double positionIn(const Image &Level, unsigned Axis) const;
  Span locate(const Image &Level, unsigned Axis, bool IsLinear) const;
  const char *texelAt(const Image &Level, int X, int Y, int Z) const;
  void addFootprints(const Image &Level, int Weight,
                     SmallVectorImpl<Footprint> &Footprints) const;

  const Texture &From;
  const Fetch &Request;
  std::array<double, 3> Coordinates;
  std::array<cudaTextureAddressMode, 3> Modes;
  unsigned NumAxes;
  unsigned Layer = 0;
  bool IsNormalized;
  bool CrossesFaces = false;
};

} // namespace

static const char *address(const Texture &From, const Image &Level, size_t X,
                           size_t Y, size_t Z, unsigned Layer) {
  return Level.row(Y, Z, Layer) + (X * From.Texel.bytes());
}

Sampler::Sampler(const Texture &From, const Fetch &Request)
    : From(From), Request(Request),
      // The hardware samples a 1-D texture as a 2-D one, at y = 0.
      NumAxes(std::max(Request.Shape.Axes, Request.Shape.IsLayered ? 1U : 2U)),
      IsNormalized(From.Settings.normalizedCoords || From.isMipmapped()) {
  copy(Request.Coordinates, Coordinates.begin());
  const bool CanRepeat = From.Settings.normalizedCoords || Request.Shape.IsCube;
  for (const auto [Mode, Requested] : zip(Modes, From.Settings.addressMode))
    Mode = CanRepeat || Requested == cudaAddressModeBorder
               ? Requested
               : cudaAddressModeClamp;
  if (Request.Shape.IsCube)
    projectOntoCube();
  else
    Layer = std::min(Request.Layer, From.Levels.front().NumLayers - 1);
}

/// Turns a direction into a face and two coordinates.
void Sampler::projectOntoCube() {
  const auto [Face, S, T] = projectOntoFace(Request.Coordinates);
  Coordinates = {S, T, 0};
  NumAxes = 2;
  IsNormalized = true;
  const bool IsFiltered = From.Settings.filterMode == cudaFilterModeLinear ||
                          Request.Kind == FetchKind::Gather;
  CrossesFaces = IsFiltered && From.IsSeamless;
  if (From.IsSeamless)
    Modes.fill(cudaAddressModeClamp);
  const unsigned LastCube = (From.Levels.front().NumLayers / CubeFaces) - 1;
  Layer = (std::min(Request.Layer, LastCube) * CubeFaces) + Face;
}

static bool repeats(cudaTextureAddressMode Mode) {
  return Mode == cudaAddressModeWrap || Mode == cudaAddressModeMirror;
}

/// Returns a coordinate in texels.
double Sampler::positionIn(const Image &Level, unsigned Axis) const {
  // A NaN fails the comparison too.
  double Position =
      std::abs(Coordinates[Axis]) >= FLT_MIN ? Coordinates[Axis] : 0;
  // Floats beyond 2^31 are even numbers, and outside any texture.
  Position = std::clamp(Position, -0x1p31, 0x1p31);
  if (IsNormalized) {
    // A normalized coordinate keeps 21 bits, or more in a very large image.
    const int Size = *max_element(Level.Size);
    const double Scale = 1 << (21 + (Size > 8192) + (Size > 65536));
    Position = std::floor(Position * Scale) / Scale;
    if (repeats(Modes[Axis]))
      Position -= 2 * std::floor(Position / 2);
    Position = std::clamp(Position, -16., 16.) * Level.Size[Axis];
  }
  return Position + Request.Offsets[Axis];
}

static int applyMode(cudaTextureAddressMode Mode, int64_t Index, int64_t Size) {
  if (Index >= 0 && Index < Size)
    return static_cast<int>(Index);
  if (Mode == cudaAddressModeBorder)
    return -1;
  if (Mode == cudaAddressModeClamp)
    return Index < 0 ? 0 : static_cast<int>(Size - 1);
  const int64_t Period = Mode == cudaAddressModeWrap ? Size : 2 * Size;
  const int64_t Phase = mod(Index, Period);
  return static_cast<int>(Phase < Size ? Phase : Period - 1 - Phase);
}

Span Sampler::locate(const Image &Level, unsigned Axis, bool IsLinear) const {
  if (Axis >= NumAxes)
    return {};
  const int Size = Level.Size[Axis];
  const cudaTextureAddressMode Mode = Modes[Axis];
  double Position = positionIn(Level, Axis);
  if (!IsLinear) {
    const int Index =
        applyMode(Mode, static_cast<int64_t>(std::floor(Position)), Size);
    return {{Index, Index}};
  }
  if (Mode == cudaAddressModeClamp && Request.Kind != FetchKind::Gather &&
      !CrossesFaces)
    Position = std::clamp(Position, 0.5, Size - 0.5);
  // A texel's value holds at its centre.
  const int64_t Fixed =
      static_cast<int64_t>(std::floor((Position * One) + 0.5)) - (One / 2);
  auto Index = [&](int64_t Unbounded) {
    return CrossesFaces
               ? static_cast<int>(std::clamp<int64_t>(Unbounded, -1, Size))
               : applyMode(Mode, Unbounded, Size);
  };
  return {{Index(Fixed >> 8), Index((Fixed >> 8) + 1)},
          static_cast<int>(Fixed & (One - 1))};
}

const char *Sampler::texelAt(const Image &Level, int X, int Y, int Z) const {
  if (CrossesFaces) {
    const FaceTexel Crossed =
        crossEdge({Layer % CubeFaces, X, Y}, Level.Size[0]);
    return address(From, Level, Crossed.X, Crossed.Y, 0,
                   Layer - (Layer % CubeFaces) + Crossed.Face);
  }
  return X < 0 || Y < 0 || Z < 0 ? From.Border.data()
                                 : address(From, Level, X, Y, Z, Layer);
}

/// Splits a weight between the first and the second texel of a span. If both
/// shares end in a half, that of texel \p RoundedUp is rounded up.
static std::array<int, 2> split(int Weight, int Fraction, unsigned RoundedUp) {
  const int Second = ((Weight * Fraction) + (One / 2) - (RoundedUp == 0)) / One;
  return {Weight - Second, Second};
}

/// Only three texels meet at a corner of a cube. Each gets a third of the
/// weight that the fourth would have.
static void shareOutCorner(Footprint &Square, Span X, Span Y, int Size) {
  auto Crosses = [&](Span Along) {
    return Along.Indices[0] < 0 || Along.Indices[1] == Size;
  };
  if (!Crosses(X) || !Crosses(Y))
    return;
  const unsigned Missing =
      (Y.Indices[0] < 0 ? 0 : 2) + (X.Indices[0] < 0 ? 0 : 1);
  const int Weight = std::exchange(Square[Missing].Weight, 0);
  const int Third = (Weight + 1) / 3;
  Square[Missing ^ 1].Weight += Third;
  Square[Missing ^ 2].Weight += Third;
  Square[Missing ^ 3].Weight += Weight - (2 * Third);
}

void Sampler::addFootprints(const Image &Level, int Weight,
                            SmallVectorImpl<Footprint> &Footprints) const {
  const bool IsLinear = From.Settings.filterMode == cudaFilterModeLinear;
  const Span X = locate(Level, 0, IsLinear);
  const Span Y = locate(Level, 1, IsLinear);
  const Span Z = locate(Level, 2, IsLinear);
  const std::array<int, 2> Slices = split(Weight, Z.Fraction, 0);
  for (const unsigned K : {0, 1}) {
    if (Slices[K] == 0)
      continue;
    Footprint &Square = Footprints.emplace_back();
    const std::array<int, 2> Columns = split(Slices[K], X.Fraction, 1);
    for (const unsigned I : {0, 1})
      for (const unsigned J : {0, 1})
        Square[(2 * J) + I] = {
            texelAt(Level, X.Indices[I], Y.Indices[J], Z.Indices[K]),
            split(Columns[I], Y.Fraction, I)[J],
            (I == 0 || X.Fraction != 0) && (J == 0 || Y.Fraction != 0)};
    if (CrossesFaces)
      shareOutCorner(Square, X, Y, Level.Size[0]);
  }
}

Channels Sampler::sample() const {
  const int Detail = From.isMipmapped() ? levelOfDetail(From, Request) : 0;
  const Image &Level = From.Levels[Detail / One];
  if (!From.givesFloats() || (From.Settings.filterMode == cudaFilterModePoint &&
                              !From.blendsLevels())) {
    auto Index = [&](unsigned Axis) {
      return locate(Level, Axis, /*IsLinear=*/false).Indices[0];
    };
    return readTexel(From, texelAt(Level, Index(0), Index(1), Index(2)));
  }
  SmallVector<Footprint, 4> Footprints;
  const int NextShare = Detail % One;
  addFootprints(Level, One - NextShare, Footprints);
  if (NextShare != 0)
    addFootprints(From.Levels[(Detail / One) + 1], NextShare, Footprints);
  return blend(From, Footprints);
}

Channels Sampler::gather() const {
  const Image &Level = From.Levels.front();
  const auto [Left, Right] = locate(Level, 0, /*IsLinear=*/true).Indices;
  const auto [Low, High] = locate(Level, 1, /*IsLinear=*/true).Indices;
  auto Read = [&](int X, int Y) {
    const char *Bytes = texelAt(Level, X, Y, 0);
    // Floats pass through the filter, each by itself.
    const Footprint Alone = {{{Bytes, One}, {Bytes}, {Bytes}, {Bytes}}};
    return (From.givesFloats() ? blend(From, Alone)
                               : readTexel(From, Bytes))[Request.Channel];
  };
  return {Read(Left, High), Read(Right, High), Read(Right, Low),
          Read(Left, Low)};
}

/// Reads a texel by integer coordinates, which ignore the filter, the address
/// mode and the border colour.
static Channels readIndexed(const Texture &From, const Fetch &Request) {
  const Image &Level = From.Levels.front();
  for (const auto [Index, Size] : zip(Request.Offsets, Level.Size))
    if (Index < 0 || Index >= Size)
      return {};
  const auto [X, Y, Z] = Request.Offsets;
  return Request.Layer < Level.NumLayers
             ? readTexel(From, address(From, Level, X, Y, Z, Request.Layer))
             : Channels();
}

/// Returns the texel of a fetch that reads just one from inside a plain
/// texture, and null for other fetches. This common case needs no Sampler, and
/// so is much faster.
static const char *findPlainTexel(const Texture &From, const Fetch &Request) {
  if (Request.Kind != FetchKind::Base || Request.Shape.IsCube ||
      From.Settings.filterMode != cudaFilterModePoint ||
      From.Settings.normalizedCoords || From.isMipmapped())
    return nullptr;
  const Image &Level = From.Levels.front();
  std::array<int, 3> Indices = {};
  for (const unsigned Axis : {0, 1, 2}) {
    const float Position = Request.Coordinates[Axis];
    const bool IsInside =
        Position >= 0 && Position < static_cast<float>(Level.Size[Axis]);
    if (!IsInside || Request.Offsets[Axis] != 0)
      return nullptr;
    Indices[Axis] = static_cast<int>(Position);
  }
  return address(From, Level, Indices[0], Indices[1], Indices[2],
                 std::min(Request.Layer, Level.NumLayers - 1));
}

static Layout layoutFor(const Fetch &Request) {
  const Geometry Shape = Request.Shape;
  if (Shape.IsCube)
    return Layout::Cube;
  if (Shape.Axes == 1 && Shape.IsLayered)
    return Layout::Layered1D;
  if (Shape.Axes == 1 && Request.Kind == FetchKind::Indices)
    return Layout::Linear;
  return Shape.Axes == 3 ? Layout::Volume : Layout::Flat;
}

Channels fetch(const Texture &From, const Fetch &Request) {
  // tex1Dfetch finds nothing in an array, and tex1D nothing in linear memory.
  if (layoutFor(Request) != From.Shape)
    return {};
  if (const char *Texel = findPlainTexel(From, Request))
    return readTexel(From, Texel);
  if (Request.Kind == FetchKind::Indices)
    return readIndexed(From, Request);
  const Sampler Unit(From, Request);
  return Request.Kind == FetchKind::Gather ? Unit.gather() : Unit.sample();
}

const char *findUnsupported(const Texture &From, const Fetch &Request) {
  const Layout Requested = layoutFor(Request);
  if (Requested != From.Shape && Requested != Layout::Linear &&
      From.Shape != Layout::Linear)
    return "a fetch whose dimensions are not those of its texture";
  if (From.blendsLevels() && !From.givesFloats() && From.Levels.size() > 1 &&
      levelOfDetail(From, Request) % One != 0)
    return "blending the mipmap levels of a texture that is read as integers";
  const bool HasGradients = Request.Kind == FetchKind::Gradients;
  if (HasGradients && From.Settings.maxAnisotropy > 1)
    return "anisotropic filtering";
  if (HasGradients && Request.Shape.Axes == 3 && From.isMipmapped())
    return "gradients in a mipmapped 3-D texture or cubemap";
  return nullptr;
}

} // namespace warpheat::cpu::texture
