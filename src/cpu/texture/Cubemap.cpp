#include "cpu/texture/Cubemap.h"

#include <algorithm>
#include <cmath>

namespace warpheat::cpu::texture {
namespace {

/// The way in space that one of a face's coordinates runs.
struct Heading {
  unsigned Axis;
  float Sign;
};

} // namespace

/// For each face, those of s and of t.
static constexpr Heading Headings[][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
    {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}}};

FacePoint projectOntoFace(std::array<float, 3> Direction) {
  unsigned Major = 0;
  for (const unsigned Axis : {1, 2})
    if (std::abs(Direction[Axis]) >= std::abs(Direction[Major]))
      Major = Axis;
  const unsigned Face = (2 * Major) + std::signbit(Direction[Major]);
  const float Scale = 1 / std::abs(Direction[Major]);
  auto Along = [&](Heading Way) {
    const float FromCentre = Way.Sign * Direction[Way.Axis] * Scale;
    return (FromCentre + 1.0) / 2;
  };
  return {Face, Along(Headings[Face][0]), Along(Headings[Face][1])};
}

FaceTexel crossEdge(FaceTexel Given, int Size) {
  // The direction of the texel's centre, on a cube whose faces are at Size.
  std::array<float, 3> Direction = {};
  const auto [S, T] = Headings[Given.Face];
  Direction[Given.Face / 2] = static_cast<float>(Given.Face % 2 ? -Size : Size);
  Direction[S.Axis] = S.Sign * static_cast<float>((2 * Given.X) + 1 - Size);
  Direction[T.Axis] = T.Sign * static_cast<float>((2 * Given.Y) + 1 - Size);
  const unsigned Face = projectOntoFace(Direction).Face;
  auto Index = [&](Heading Way) {
    const int Twice = static_cast<int>(Way.Sign * Direction[Way.Axis]) + Size;
    return std::clamp(Twice / 2, 0, Size - 1);
  };
  return {Face, Index(Headings[Face][0]), Index(Headings[Face][1])};
}

} // namespace warpheat::cpu::texture
