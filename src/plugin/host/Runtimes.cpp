#include "plugin/host/Runtimes.h"

// ccache does not notice when a file that is embedded here changes, unless it
// has to preprocess this one. A mention of __TIME__ makes it do that.

using namespace llvm;

namespace warpheat {

StringRef cudaRuntimeBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "runtime-cuda.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef hipRuntimeBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "runtime-hip.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef openMpRuntimeBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "runtime-openmp.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef windowsRuntimeBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "runtime-windows.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef signalsBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "runtime-signals.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef cpuLoaderBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "cpu-loader.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

} // namespace warpheat
