// Path tracing of spheres whose materials are objects with virtual functions,
// made on the device. SIZE is the width and the height of the image.

#include "Workload.h"

constexpr int Frames = 4;
constexpr int SamplesPerFrame = 4;
constexpr int MaxBounces = 8;
constexpr float MinDistance = 0.01f; // Keeps a ray off the surface it left.

struct Vec {
  float X, Y, Z;
};

__host__ __device__ inline Vec operator+(Vec A, Vec B) {
  return {A.X + B.X, A.Y + B.Y, A.Z + B.Z};
}
__host__ __device__ inline Vec operator-(Vec A, Vec B) {
  return {A.X - B.X, A.Y - B.Y, A.Z - B.Z};
}
__host__ __device__ inline Vec operator*(Vec A, Vec B) {
  return {A.X * B.X, A.Y * B.Y, A.Z * B.Z};
}
__host__ __device__ inline Vec operator*(float S, Vec A) {
  return {S * A.X, S * A.Y, S * A.Z};
}
__host__ __device__ inline float dot(Vec A, Vec B) {
  return A.X * B.X + A.Y * B.Y + A.Z * B.Z;
}
__host__ __device__ inline Vec normalize(Vec A) {
  return 1 / sqrtf(dot(A, A)) * A;
}
__host__ __device__ inline Vec reflect(Vec Direction, Vec Normal) {
  return Direction - 2 * dot(Direction, Normal) * Normal;
}

__host__ __device__ inline Vec randomDirection(Random &Rng) {
  float Z = 2 * Rng.uniform() - 1;
  float Angle = 6.2831853f * Rng.uniform();
  float Radius = sqrtf(1 - Z * Z);
  return {Radius * cosf(Angle), Radius * sinf(Angle), Z};
}

struct Ray {
  Vec Origin, Direction;
};

__host__ __device__ inline Ray cameraRay(int X, int Y, int Size, Random &Rng) {
  float U = (X + Rng.uniform()) / Size - 0.5f;
  float V = (Y + Rng.uniform()) / Size - 0.5f;
  return {{0, 4, 6}, normalize({U, -0.5f - V, -1})};
}

__host__ __device__ inline Vec skyColor(Vec Direction) {
  return Vec{0.75f, 0.85f, 1} - Direction.Y * Vec{0.25f, 0.15f, 0};
}

enum class Finish : uint8_t { Matte, Metal, Glass, Lamp };

struct Sphere {
  Vec Center;
  float Radius;
  Finish Kind;
  Vec Color;
  float Parameter; // A metal's roughness, or a glass's refractive index.
};

class Material {
public:
  __device__ explicit Material(Vec Color) : Color(Color) {}
  // With `= default`, nvcc 12 leaves the destructors out of the virtual tables.
  // NOLINTNEXTLINE(modernize-use-equals-default)
  __device__ virtual ~Material() {}

  /// Turns Direction into that of the next ray, or returns false to end the
  /// path. Normal points out of the object.
  __device__ virtual bool scatter(Vec &Direction, Vec Normal,
                                  Random &Rng) const = 0;
  __device__ virtual Vec emitted() const { return {0, 0, 0}; }

  const Vec Color;
};

class Matte : public Material {
public:
  __device__ explicit Matte(Vec Color) : Material(Color) {}

  __device__ bool scatter(Vec &Direction, Vec Normal,
                          Random &Rng) const override {
    // Just under 1, so that the sum cannot vanish.
    Direction = normalize(Normal + 0.99f * randomDirection(Rng));
    return true;
  }
};

class Metal : public Material {
public:
  __device__ Metal(Vec Color, float Roughness)
      : Material(Color), Roughness(Roughness) {}

  __device__ bool scatter(Vec &Direction, Vec Normal,
                          Random &Rng) const override {
    Direction = normalize(reflect(Direction, Normal) +
                          Roughness * randomDirection(Rng));
    return dot(Direction, Normal) > 0;
  }

private:
  float Roughness;
};

class Glass : public Material {
public:
  __device__ Glass(Vec Color, float Index) : Material(Color), Index(Index) {}

  __device__ bool scatter(Vec &Direction, Vec Normal,
                          Random &Rng) const override {
    float Cosine = -dot(Direction, Normal), Ratio = 1 / Index;
    if (Cosine < 0) {
      Cosine = -Cosine;
      Normal = -1 * Normal;
      Ratio = Index;
    }
    float OutSquared = 1 - Ratio * Ratio * (1 - Cosine * Cosine);
    // Schlick's approximation.
    float Reflectance = 0.04f + 0.96f * powf(1 - Cosine, 5.0f);
    if (Rng.uniform() < Reflectance || OutSquared < 0)
      Direction = reflect(Direction, Normal);
    else
      Direction =
          Ratio * Direction + (Ratio * Cosine - sqrtf(OutSquared)) * Normal;
    Direction = normalize(Direction);
    return true;
  }

private:
  float Index;
};

class Lamp : public Material {
public:
  __device__ explicit Lamp(Vec Color) : Material(Color) {}

  __device__ bool scatter(Vec & /*Direction*/, Vec /*Normal*/,
                          Random & /*Rng*/) const override {
    return false;
  }
  __device__ Vec emitted() const override { return Color; }
};

__global__ void createMaterials(const Sphere *Spheres, int Count,
                                Material **Materials) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  const Sphere &S = Spheres[I];
  switch (S.Kind) {
  case Finish::Matte:
    Materials[I] = new Matte(S.Color);
    break;
  case Finish::Metal:
    Materials[I] = new Metal(S.Color, S.Parameter);
    break;
  case Finish::Glass:
    Materials[I] = new Glass(S.Color, S.Parameter);
    break;
  case Finish::Lamp:
    Materials[I] = new Lamp(S.Color);
    break;
  }
}

__global__ void destroyMaterials(Material **Materials, int Count) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    delete Materials[I];
}

/// Returns the nearest sphere along the ray, or -1.
__device__ int intersect(const Sphere *Spheres, int Count, Ray R,
                         float &Distance) {
  int Nearest = -1;
  Distance = INFINITY;
  for (int I = 0; I < Count; ++I) {
    Vec ToCenter = Spheres[I].Center - R.Origin;
    float Along = dot(ToCenter, R.Direction);
    float Discriminant = Along * Along - dot(ToCenter, ToCenter) +
                         Spheres[I].Radius * Spheres[I].Radius;
    if (Discriminant < 0)
      continue;
    float HalfChord = sqrtf(Discriminant);
    float T = Along - HalfChord;
    if (T < MinDistance)
      T = Along + HalfChord;
    if (T >= MinDistance && T < Distance) {
      Distance = T;
      Nearest = I;
    }
  }
  return Nearest;
}

__device__ Vec trace(const Sphere *Spheres, Material *const *Materials,
                     int Count, Ray R, Random &Rng) {
  Vec Light = {0, 0, 0}, Filter = {1, 1, 1};
  for (int Bounce = 0; Bounce < MaxBounces; ++Bounce) {
    float Distance;
    int Hit = intersect(Spheres, Count, R, Distance);
    if (Hit < 0)
      return Light + Filter * skyColor(R.Direction);
    R.Origin = R.Origin + Distance * R.Direction;
    const Material *M = Materials[Hit];
    Light = Light + Filter * M->emitted();
    if (!M->scatter(R.Direction, normalize(R.Origin - Spheres[Hit].Center),
                    Rng))
      break;
    Filter = Filter * M->Color;
  }
  return Light;
}

__global__ void render(const Sphere *Spheres, Material *const *Materials,
                       int Count, int Size, int Frame, int Samples,
                       Vec *Image) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Size || Y >= Size)
    return;
  int Pixel = Y * Size + X;
  Random Rng(Pixel * Frames + Frame);
  Vec Sum = Image[Pixel];
  for (int Sample = 0; Sample < Samples; ++Sample)
    Sum =
        Sum + trace(Spheres, Materials, Count, cameraRay(X, Y, Size, Rng), Rng);
  Image[Pixel] = Sum;
}

/// Traces the same path with recursion, a switch and its own intersection test.
static Vec hostTrace(const std::vector<Sphere> &Scene, Ray R, int Bounce,
                     Random &Rng) {
  if (Bounce == MaxBounces)
    return {0, 0, 0};
  const Sphere *Hit = nullptr;
  float Distance = INFINITY;
  for (const Sphere &S : Scene) {
    float Along = dot(S.Center - R.Origin, R.Direction);
    Vec Miss = R.Origin + Along * R.Direction - S.Center;
    float Squared = S.Radius * S.Radius - dot(Miss, Miss);
    if (Squared < 0)
      continue;
    for (float T : {Along - std::sqrt(Squared), Along + std::sqrt(Squared)}) {
      if (T >= MinDistance && T < Distance) {
        Distance = T;
        Hit = &S;
      }
    }
  }
  if (!Hit)
    return skyColor(R.Direction);

  Vec Point = R.Origin + Distance * R.Direction;
  Vec Normal = normalize(Point - Hit->Center);
  Vec Next = reflect(R.Direction, Normal);
  switch (Hit->Kind) {
  case Finish::Matte:
    Next = Normal + 0.99f * randomDirection(Rng);
    break;
  case Finish::Metal:
    Next = Next + Hit->Parameter * randomDirection(Rng);
    if (dot(Next, Normal) <= 0)
      return {0, 0, 0};
    break;
  case Finish::Glass: {
    // Snell's law scales the part of the direction that lies in the surface.
    float Cosine = dot(R.Direction, Normal);
    Vec Tangent = (Cosine > 0 ? Hit->Parameter : 1 / Hit->Parameter) *
                  (R.Direction - Cosine * Normal);
    float Rest = 1 - dot(Tangent, Tangent);
    if (Rng.uniform() >= 0.04 + 0.96 * std::pow(1 - std::fabs(Cosine), 5) &&
        Rest >= 0)
      Next = Tangent + std::copysign(std::sqrt(Rest), Cosine) * Normal;
    break;
  }
  case Finish::Lamp:
    return Hit->Color;
  }
  return Hit->Color *
         hostTrace(Scene, {Point, normalize(Next)}, Bounce + 1, Rng);
}

static std::vector<Sphere> makeScene() {
  const Sphere Ground = {{0, -50, 0}, 50, Finish::Matte, {0.5f, 0.5f, 0.5f}, 0};
  const Finish Kinds[] = {Finish::Matte, Finish::Metal, Finish::Matte,
                          Finish::Glass, Finish::Matte, Finish::Metal,
                          Finish::Lamp};
  Random Rng(5);
  std::vector<Sphere> Scene = {Ground};
  for (int I = 0; I < 25; ++I) {
    float Radius = Rng.uniform(0.4f, 0.65f);
    int Row = I / 5, Column = I % 5;
    Vec Center = {1.4f * (Column - 2), Radius, 1.4f * (Row - 2)};
    Vec Color = {Rng.uniform(0.3f, 1), Rng.uniform(0.3f, 1),
                 Rng.uniform(0.3f, 1)};
    Finish Kind = Kinds[I % 7];
    Scene.push_back({Center, Radius, Kind,
                     Kind == Finish::Lamp ? 3 * Color : Color,
                     Kind == Finish::Glass ? 1.5f : Rng.uniform(0, 0.4f)});
  }
  return Scene;
}

int main(int Argc, char **Argv) {
  int Size = parseSize(Argc, Argv, 1024, 8192);
  std::vector<Sphere> Scene = makeScene();
  int Count = Scene.size();

  DeviceBuffer<Sphere> Spheres(Scene);
  DeviceBuffer<Material *> Materials(Count);
  DeviceBuffer<Vec> DevImage(Size * Size);
  createMaterials<<<divideUp(Count, 32), 32>>>(Spheres.data(), Count,
                                               Materials.data());
  CUDA_CHECK(cudaGetLastError());
  dim3 Block(16, 8), Grid(divideUp(Size, Block.x), divideUp(Size, Block.y));
  for (int Frame = 0; Frame < Frames; ++Frame) {
    render<<<Grid, Block>>>(Spheres.data(), Materials.data(), Count, Size,
                            Frame, SamplesPerFrame, DevImage.data());
    CUDA_CHECK(cudaGetLastError());
  }
  destroyMaterials<<<divideUp(Count, 32), 32>>>(Materials.data(), Count);
  CUDA_CHECK(cudaGetLastError());

  std::vector<Vec> Image = DevImage.download();
  std::vector<int> Pixels = sampleIndices(Size * Size, 4096);
  int Different = 0;
  for (int Pixel : Pixels) {
    Vec Error = Image[Pixel];
    for (int Frame = 0; Frame < Frames; ++Frame) {
      Random Rng(Pixel * Frames + Frame);
      for (int Sample = 0; Sample < SamplesPerFrame; ++Sample) {
        Ray R = cameraRay(Pixel % Size, Pixel / Size, Size, Rng);
        Error = Error - hostTrace(Scene, R, 0, Rng);
      }
    }
    Different +=
        !(std::sqrt(dot(Error, Error)) < 1e-3f * Frames * SamplesPerFrame);
  }
  Verdict Check;
  Check.expectFewDiffer("pixels", Different, Pixels.size(), 0.04);
  return Check.finish();
}
