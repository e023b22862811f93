// NOLINTBEGIN(misc-use-internal-linkage): another module may call these.

// Only the 32 even threads call this.
__device__ int halve(int Value) { // runs 32
  return Value / 2;               // runs 32
}

__device__ int neverCalled(int Value) { // runs 0
  return Value + 1;                     // runs 0
}
// NOLINTEND(misc-use-internal-linkage)
