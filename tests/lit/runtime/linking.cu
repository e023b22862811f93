// The linker keeps one object's runtime. Nothing may point into the others:
// neither literals that the runtime has too, nor hooks inlined under LTO.

// RUN: %scratch && %use-device
// DEFINE: %{build} = warpheat %clang -O2 -fprofile-generate %inputs/even.cu %s %cudart
// RUN: %{build} -o app && ./app x | FileCheck %s
// RUN: %{build} -flto=thin -fuse-ld=lld -o app && ./app x | FileCheck %s
// RUN: %{build} -flto -fuse-ld=lld -o app && ./app x | FileCheck %s
// RUN: %{build} -fgpu-rdc -o app && ./app x | FileCheck %s
// RUN: ./app ll && llvm-profdata show --function=even --counts %arch.default_*.profraw | grep -w 64

#include <cstdio>

// CHECK: 7 /dev/null TMPDIR
__attribute__((constructor)) static void printLiterals() {
  std::printf("%d", 7);
  std::printf(" %s %s", "/dev/null", "TMPDIR");
}
