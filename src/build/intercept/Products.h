// Classifies the files of a build by their symbols and sections, to recognize
// the outputs of compilers and linkers.

#ifndef WARPHEAT_BUILD_INTERCEPT_PRODUCTS_H
#define WARPHEAT_BUILD_INTERCEPT_PRODUCTS_H

namespace warpheat {

struct Product {
  enum Kind : char { Text, OtherData, Object, Archive, Linked };
  Kind Type = OtherData;
  /// It holds GPU code, or calls CUDA, HIP or OpenMP's offloading.
  bool UsesGpu = false;
  /// Clang or GCC compiled it.
  bool HasHostCode = false;
  /// It holds kernels that a compiler has put beside host code.
  bool HoldsKernels = false;
  /// It has coverage counters, as it may after a `cover` that was killed.
  bool IsCovered = false;
  /// It has the coverage mappings of its kernels.
  bool HasDeviceMappings = false;
  /// It has counters for gcov.
  bool UsesGcov = false;

  /// Reads and classifies a file.
  static Product at(const char *Path);
  bool isCompiled() const { return Type >= Object; }
};

/// Returns true if the file is a source that contains GPU code.
bool isGpuSource(const char *Path);

} // namespace warpheat

#endif
