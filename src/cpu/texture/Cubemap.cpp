#include "cpu/texture/Cubemap.h"

#include <algorithm>
#include <cmath>

namespace warpheat::cpu::texture {
namespace {

/// The direction in space along which one of a face's coordinates grows.
struct SignedAxis {
  unsigned Axis;
  float Sign;
};

} // namespace

/// The directions of s and t on each face.
static constexpr SignedAxis FaceAxes[][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
    {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}}};

FacePoint projectOntoFace(std::array<float, 3> Direction) {
  unsigned Major = 0;
  for (const unsigned Axis : {1, 2})
    if (std::abs(Direction[Axis]) >= std::abs(Direction[Major]))
      Major = Axis;
  const unsigned Face = (2 * Major) + std::signbit(Direction[Major]);
  const float Scale = 1 / std::abs(Direction[Major]);
  auto Along = [&](SignedAxis FaceAxis) {
    const float FromCentre = FaceAxis.Sign * Direction[FaceAxis.Axis] * Scale;
    return (FromCentre + 1.0) / 2;
  };
  return {Face, Along(FaceAxes[Face][0]), Along(FaceAxes[Face][1])};
}

FaceTexel crossEdge(FaceTexel Texel, int Size) {
  // The direction of the texel's centre, on a cube whose faces are at Size.
  std::array<float, 3> Direction = {};
  const auto [S, T] = FaceAxes[Texel.Face];
  Direction[Texel.Face / 2] = static_cast<float>(Texel.Face % 2 ? -Size : Size);
  Direction[S.Axis] = S.Sign * static_cast<float>((2 * Texel.X) + 1 - Size);
  Direction[T.Axis] = T.Sign * static_cast<float>((2 * Texel.Y) + 1 - Size);
  const unsigned Face = projectOntoFace(Direction).Face;
  auto Index = [&](SignedAxis FaceAxis) {
    const int Twice =
        static_cast<int>(FaceAxis.Sign * Direction[FaceAxis.Axis]) + Size;
    return std::clamp(Twice / 2, 0, Size - 1);
  };
  return {Face, Index(FaceAxes[Face][0]), Index(FaceAxes[Face][1])};
}

} // namespace warpheat::cpu::texture
