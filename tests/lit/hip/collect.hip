// LLVM 23's call saves the device's counts, so they outlive `_Exit`.
//
// REQUIRES: hip
// RUN: %scratch && %use-device
// RUN: warpheat cover --device-only --lcov out.info --run ./app -- %clang -O2 %s -o app
// RUN: FileCheck %s --match-full-lines < out.info

#include <cstdlib>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __llvm_profile_hip_collect_device_data();

// CHECK: DA:[[@LINE+1]],8
__global__ void kernel() {}

int main() {
  kernel<<<1, 8>>>();
  std::_Exit(__llvm_profile_hip_collect_device_data());
}
