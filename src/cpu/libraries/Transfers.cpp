// cuBLAS's copies of vectors and matrices, which take no handle. Sizes and
// strides are in elements, and a matrix is stored by columns.

#include "cpu/cudart/Api.h"
#include "cpu/libraries/Libraries.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu {

// These are values of cublasStatus_t.
static constexpr int InvalidValue = 7;
static constexpr int MappingError = 11;

static int copyMatrixAsync(int Rows, int Columns, int ElementBytes,
                           const void *From, int FromStride, void *To,
                           int ToStride, cudaStream_t Stream) {
  if (Rows < 0 || Columns < 0 || ElementBytes <= 0 || FromStride <= 0 ||
      ToStride <= 0)
    return InvalidValue;
  const size_t Bytes = ElementBytes;
  const cudaError_t Failure =
      cudaMemcpy2DAsync(To, ToStride * Bytes, From, FromStride * Bytes,
                        Rows * Bytes, Columns, cudaMemcpyDefault, Stream);
  return Failure ? MappingError : 0;
}

static int copyMatrix(int Rows, int Columns, int ElementBytes, const void *From,
                      int FromStride, void *To, int ToStride) {
  return copyMatrixAsync(Rows, Columns, ElementBytes, From, FromStride, To,
                         ToStride, cudaStreamLegacy);
}

static int copyVectorAsync(int Count, int ElementBytes, const void *From,
                           int FromStride, void *To, int ToStride,
                           cudaStream_t Stream) {
  return copyMatrixAsync(1, Count, ElementBytes, From, FromStride, To, ToStride,
                         Stream);
}

static int copyVector(int Count, int ElementBytes, const void *From,
                      int FromStride, void *To, int ToStride) {
  return copyMatrix(1, Count, ElementBytes, From, FromStride, To, ToStride);
}

void *findTransferCall(StringRef Name) {
  if (!Name.consume_front("cublasSet") && !Name.consume_front("cublasGet"))
    return nullptr;
  return StringSwitch<void *>(Name)
      .Case("Matrix", addressOf(copyMatrix))
      .Case("MatrixAsync", addressOf(copyMatrixAsync))
      .Case("Vector", addressOf(copyVector))
      .Case("VectorAsync", addressOf(copyVectorAsync))
      .Default(nullptr);
}

} // namespace warpheat::cpu
