// Tells what a compiler or linker made from every other file, by its symbols
// and sections.

#ifndef WARPHEAT_BUILD_INTERCEPT_PRODUCTS_H
#define WARPHEAT_BUILD_INTERCEPT_PRODUCTS_H

namespace warpheat {

struct Product {
  enum Kind : char { Text, OtherData, Object, Archive, Linked };
  Kind What = OtherData;
  /// It holds GPU code, or calls CUDA, HIP or OpenMP's offloading.
  bool UsesGpu = false;
  /// Clang or GCC compiled it.
  bool HasHostCode = false;
  /// It holds kernels that a compiler has put beside host code.
  bool HoldsKernels = false;
  /// It has Warpheat's counters, as it may after a `cover` that was killed.
  bool IsCovered = false;
  /// It has the coverage mappings of its kernels.
  bool HasDeviceMappings = false;
  /// It has counters for gcov.
  bool UsesGcov = false;

  static Product at(const char *Path);
  bool isCompiled() const { return What >= Object; }
};

/// Returns true if the file is a source that a compiler makes GPU code of.
bool isGpuSource(const char *Path);

} // namespace warpheat

#endif
