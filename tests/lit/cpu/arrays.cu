// CUDA arrays, their copies, surfaces, and the errors of each. The error codes
// are those that an H200 gave, with CUDA 13.0.

// RUN: %scratch && %use-device
// RUN: warpheat %nvcc -O2 %s -o app && ./app
// RUN: warpheat %clang -O2 %s %cudart -o app && ./app

#include "Test.h"

#include <initializer_list>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

constexpr cudaChannelFormatDesc Ints = {32, 0, 0, 0,
                                        cudaChannelFormatKindSigned};
constexpr size_t Row = 4 * sizeof(int);
constexpr auto Any = cudaMemcpyDefault;
constexpr int Numbers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

/// Returns three rows of four, which hold `Numbers`.
static cudaArray_t makePlane() {
  cudaArray_t Plane = nullptr;
  EXPECT(!cudaMallocArray(&Plane, &Ints, 4, 3, cudaArraySurfaceLoadStore));
  EXPECT(!cudaMemcpy2DToArray(Plane, 0, 0, Numbers, Row, Row, 3, Any));
  return Plane;
}

static bool equal(const int *Got, std::initializer_list<int> Wanted) {
  for (const int Number : Wanted)
    if (*Got++ != Number)
      return false;
  return true;
}

static bool holds(cudaArray_t Plane, std::initializer_list<int> Wanted) {
  int Got[12] = {};
  return !cudaMemcpy2DFromArray(Got, Row, Plane, 0, 0, Row, 3, Any) &&
         equal(Got, Wanted);
}

static cudaResourceDesc resourceOf(cudaArray_t Array) {
  cudaResourceDesc Resource = {};
  Resource.res.array.array = Array;
  return Resource;
}

static void allocate() {
  cudaDeviceProp Limits = {};
  EXPECT(!cudaGetDeviceProperties(&Limits, 0));
  cudaArray_t Array = nullptr;
  const size_t Widest = Limits.maxTexture2D[0];
  EXPECT(!cudaMallocArray(&Array, &Ints, Widest, 1) && !cudaFreeArray(Array));
  EXPECT(cudaMallocArray(&Array, &Ints, Widest + 1, 1) ==
         cudaErrorInvalidValue);
  EXPECT(cudaMalloc3DArray(&Array, &Ints, {4, 0, 4}) == cudaErrorInvalidValue);
  EXPECT(cudaMalloc3DArray(&Array, &Ints, {4, 5, 6}, cudaArrayCubemap) ==
         cudaErrorInvalidValue);
  const cudaChannelFormatDesc Triples =
      cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  EXPECT(cudaMallocArray(&Array, &Triples, 4, 4) ==
         cudaErrorInvalidChannelDescriptor);

  // The widths are 9, 4, 2 and 1, and each level has all of the layers.
  cudaMipmappedArray_t Mipmap = nullptr;
  cudaExtent Size = {};
  cudaChannelFormatDesc Texel = {};
  EXPECT(!cudaMallocMipmappedArray(&Mipmap, &Ints, {9, 4, 20}, 99,
                                   cudaArrayLayered));
  EXPECT(cudaGetMipmappedArrayLevel(&Array, Mipmap, 4) ==
         cudaErrorInvalidValue);
  EXPECT(!cudaGetMipmappedArrayLevel(&Array, Mipmap, 2) &&
         !cudaArrayGetInfo(nullptr, &Size, nullptr, Array));
  EXPECT(Size.width == 2 && Size.height == 1 && Size.depth == 20);
  EXPECT(!cudaGetChannelDesc(&Texel, Array) && Texel.x == 32);
  EXPECT(!cudaFreeMipmappedArray(Mipmap));
}

static void copy() {
  cudaArray_t To = makePlane();
  cudaArray_t From = makePlane();
  EXPECT(!cudaMemcpy2DArrayToArray(To, 4, 1, From, 8, 0, 8, 2));
  EXPECT(holds(To, {1, 2, 3, 4, 5, 3, 4, 8, 9, 7, 8, 12}));
  EXPECT(cudaMemcpy2DToArray(To, 4, 0, Numbers, Row, Row, 1, Any) ==
         cudaErrorInvalidValue);
  EXPECT(cudaMemcpy2DToArray(To, 0, 0, Numbers, 8, Row, 2, Any) ==
         cudaErrorInvalidPitchValue);
  EXPECT(cudaMemcpy2DToArray(To, 0, 0, Numbers, Row, Row, 1,
                             cudaMemcpyDeviceToHost) ==
         cudaErrorInvalidMemcpyDirection);

  // The 1-D forms go on from row to row.
  int Got[4] = {};
  EXPECT(!cudaMemcpyToArray(To, 12, 0, Numbers, 24, Any));
  EXPECT(!cudaMemcpyArrayToArray(To, 0, 0, From, 12, 1, 8));
  EXPECT(holds(To, {8, 9, 3, 1, 2, 3, 4, 5, 6, 7, 8, 12}));
  EXPECT(!cudaMemcpyFromArray(Got, From, 8, 1, Row, Any) &&
         equal(Got, {7, 8, 9, 10}));

  // The 3-D form counts in texels.
  cudaMemcpy3DParms Copy = {From, {2, 1, 0},      {},        nullptr,
                            {},   {Got, 8, 2, 2}, {2, 2, 1}, Any};
  EXPECT(!cudaMemcpy3D(&Copy) && equal(Got, {7, 8, 11, 12}));
  Copy.srcPos.x = 3;
  EXPECT(cudaMemcpy3D(&Copy) == cudaErrorInvalidValue);
}

static void copyInGraph() {
  cudaArray_t Plane = makePlane();
  int *Late = nullptr;
  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Ready = nullptr;
  EXPECT(!cudaMallocHost(&Late, Row) && !cudaStreamCreate(&Stream));
  EXPECT(!cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  EXPECT(!cudaMemcpy2DToArrayAsync(Plane, 8, 1, Late, 4, 4, 2, Any, Stream));
  EXPECT(!cudaStreamEndCapture(Stream, &Graph));

  cudaGraphNode_t Node = nullptr;
  size_t Count = 1;
  cudaMemcpy3DParms Copy = {};
  EXPECT(!cudaGraphGetNodes(Graph, &Node, &Count) &&
         !cudaGraphMemcpyNodeGetParams(Node, &Copy));
  EXPECT(Copy.dstArray == Plane && Copy.dstPos.x == 2 &&
         Copy.extent.width == 1);
  Late[0] = -1;
  Late[1] = -2;
  EXPECT(!cudaGraphInstantiateWithFlags(&Ready, Graph, 0) &&
         !cudaGraphLaunch(Ready, Stream) && !cudaStreamSynchronize(Stream));
  EXPECT(holds(Plane, {1, 2, 3, 4, 5, 6, -1, 8, 9, 10, -2, 12}));
}

static void describeTextures() {
  cudaResourceDesc Resource = resourceOf(makePlane());
  cudaTextureObject_t Texture = 0;
  auto Create = [&](cudaTextureFilterMode Filter, cudaTextureReadMode Read) {
    cudaTextureDesc Settings = {};
    Settings.addressMode[0] = cudaAddressModeBorder;
    Settings.filterMode = Filter;
    Settings.readMode = Read;
    return cudaCreateTextureObject(&Texture, &Resource, &Settings, nullptr);
  };
  EXPECT(Create(cudaFilterModeLinear, {}) == cudaErrorInvalidFilterSetting);
  EXPECT(Create({}, cudaReadModeNormalizedFloat) ==
         cudaErrorInvalidNormSetting);
  cudaTextureDesc Settings = {};
  cudaResourceDesc Bound = {};
  EXPECT(!Create({}, {}) &&
         !cudaGetTextureObjectTextureDesc(&Settings, Texture) &&
         !cudaGetTextureObjectResourceDesc(&Bound, Texture));
  EXPECT(Settings.addressMode[0] == cudaAddressModeBorder &&
         Bound.res.array.array == Resource.res.array.array);
  EXPECT(!cudaDestroyTextureObject(Texture));
  EXPECT(cudaGetTextureObjectResourceDesc(&Bound, Texture) ==
         cudaErrorInvalidValue);

  Resource.resType = cudaResourceTypeLinear;
  Resource.res.linear = {shared<int>(8) + 1, Ints, Row};
  EXPECT(Create({}, {}) == cudaErrorInvalidValue);
}

#if defined(__clang__) && !defined(__NVCC__)
// Clang's headers use inline PTX, and other front ends the intrinsics.
extern "C" __device__ int
loadFromPlane(cudaSurfaceObject_t, int,
              int) __asm("llvm.nvvm.suld.2d.i32.trap");
extern "C" __device__ void
storeInLayer(cudaSurfaceObject_t, int, int, int,
             int) __asm("llvm.nvvm.sust.b.2d.array.i32.trap");
#else
static __device__ int loadFromPlane(cudaSurfaceObject_t Surface, int X, int Y) {
  return surf2Dread<int>(Surface, X, Y);
}
static __device__ void storeInLayer(cudaSurfaceObject_t Surface, int Layer,
                                    int X, int Y, int Value) {
  surf2DLayeredwrite(Value, Surface, X, Y, Layer);
}
#endif

__global__ void touch(cudaSurfaceObject_t Plane, cudaSurfaceObject_t Volume,
                      cudaSurfaceObject_t Layers, int *Out) {
  Out[0] = loadFromPlane(Plane, 4, 2);
  Out[1] = surf2Dread<int>(Plane, 24, -1, cudaBoundaryModeClamp);
  Out[2] = surf2Dread<int>(Plane, Row, 0, cudaBoundaryModeZero);
  const int2 Pair = surf2Dread<int2>(Plane, 24, 1, cudaBoundaryModeClamp);
  Out[3] = Pair.x;
  Out[4] = Pair.y;
  surf2Dwrite(-1, Plane, -4, 9, cudaBoundaryModeClamp);
  surf2Dwrite(-2, Plane, 0, 3, cudaBoundaryModeZero);
  surf2Dwrite(short2{1, 1}, Plane, 4, 1);
  surf3Dwrite(23, Volume, 8, 1, 2);
  storeInLayer(Layers, 2, 4, 1, 30);
}

__global__ void readBack(cudaSurfaceObject_t Volume, cudaSurfaceObject_t Layers,
                         int X, int *Out) {
  Out[5] = surf3Dread<int>(Volume, X, 1, 2);
  Out[7] = 1 + static_cast<int>(tex2D<float>(0, 1, 1));
  Out[6] = surf2DLayeredread<int>(Layers, 4, 1, 7, cudaBoundaryModeClamp);
}

static cudaSurfaceObject_t surfaceOf(cudaArray_t Array) {
  const cudaResourceDesc Resource = resourceOf(Array);
  cudaSurfaceObject_t Surface = 0;
  EXPECT(!cudaCreateSurfaceObject(&Surface, &Resource));
  return Surface;
}

static cudaSurfaceObject_t makeDeepSurface(unsigned Flags) {
  cudaArray_t Array = nullptr;
  EXPECT(!cudaMalloc3DArray(&Array, &Ints, {4, 2, 3},
                            Flags | cudaArraySurfaceLoadStore));
  return surfaceOf(Array);
}

static void useSurfaces() {
  cudaArray_t Plane = makePlane();
  const cudaSurfaceObject_t Volume = makeDeepSurface(0);
  const cudaSurfaceObject_t Layers = makeDeepSurface(cudaArrayLayered);
  int *Out = shared<int>(8);
  touch<<<1, 1>>>(surfaceOf(Plane), Volume, Layers, Out);
  readBack<<<1, 1>>>(Volume, Layers, 8, Out);
  finish();
  // Clamping finds the last place in the row where the whole access fits.
  EXPECT(equal(Out, {10, 4, 0}));
  EXPECT(equal(Out + 3, {7, 8}));
  EXPECT(Out[5] == 23);
  EXPECT(Out[6] == 30);
  // The null texture reads as zero.
  EXPECT(Out[7] == 1);
  EXPECT(holds(Plane, {1, 2, 3, 4, 5, 0x10001, 7, 8, -1, 10, 11, 12}));

  // A reset takes the objects away.
  cudaResourceDesc Resource = {};
  EXPECT(!cudaGetSurfaceObjectResourceDesc(&Resource, Volume) &&
         !cudaDeviceReset());
  EXPECT(cudaGetSurfaceObjectResourceDesc(&Resource, Volume) != cudaSuccess);

  readBack<<<1, 1>>>(makeDeepSurface(0), makeDeepSurface(cudaArrayLayered), Row,
                     shared<int>(8));
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

int main() {
  allocate();
  copy();
  copyInGraph();
  describeTextures();
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  useSurfaces();
}
