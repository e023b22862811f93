// libomptarget answers no call of an AMD GPU but those of LLVM's C library. A
// link takes this file only if it needs printf, and has no such library.

[[gnu::noinline, gnu::warning("on an AMD GPU, printf prints nothing unless "
                              "LLVM's C library for GPUs is linked")]]
void dropOutput() {
  asm volatile("");
}

extern "C" int printf(const char *, ...) {
  dropOutput();
  return -1;
}
