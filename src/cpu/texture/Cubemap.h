// The geometry of a cubemap. Its faces are +x, -x, +y, -y, +z and -z, in order.

#ifndef WARPHEAT_CPU_TEXTURE_CUBEMAP_H
#define WARPHEAT_CPU_TEXTURE_CUBEMAP_H

#include <array>

namespace warpheat::cpu::texture {

struct FacePoint {
  unsigned Face;
  /// These run from 0 to 1.
  double S, T;
};

struct FaceTexel {
  unsigned Face;
  int X, Y;
};

FacePoint projectOntoFace(std::array<float, 3> Direction);

/// Finds a texel that may lie one step beyond an edge of its face, which is
/// \p Size texels wide.
FaceTexel crossEdge(FaceTexel Texel, int Size);

} // namespace warpheat::cpu::texture

#endif
