// On an AMD GPU, libomptarget serves only the host calls of LLVM's C library.
// The linker pulls in this file only if the program needs printf and lacks that
// library.

[[gnu::noinline, gnu::warning("on an AMD GPU, printf prints nothing unless "
                              "LLVM's C library for GPUs is linked")]]
void dropOutput() {
  asm volatile("");
}

extern "C" int printf(const char *, ...) {
  dropOutput();
  return -1;
}
