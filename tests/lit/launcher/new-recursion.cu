// A function that counters would make recursive is left without them, and
// named.
//
// RUN: warpheat %clang -O3 -fprofile-generate %s %device-ptx -o %t.ptx -Xclang -llvm-verify-each 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warpheat:
// RUN: grep -A1 call.uni %t.ptx > %t.calls && grep tree %t.calls && not grep positives %t.calls

// CHECK: warpheat: new-recursion.cu: positives(int const*, int) is not counted, since
__device__ int positives(const int *Nodes, int At) {
  if (At < 0)
    return 0;
  return positives(Nodes, Nodes[At]) + (Nodes[At + 1] > 0 ? 1 : 0);
}

// `tree` is recursive in both builds, and `last` in neither.
__device__ int tree(const int *Nodes, int At) {
  return At < 0 ? 1 : tree(Nodes, Nodes[At]) ^ (3 * tree(Nodes, Nodes[At + 1]));
}

__device__ int last(const int *Nodes, int At) {
  return Nodes[At] < 0 ? At : last(Nodes, Nodes[At]);
}
