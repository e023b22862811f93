// A library's constructor launches through the program's copy of a template,
// before the program's own constructors. A signal's handler calls exit while
// counts are being saved.

// RUN: %scratch && %use-device
// DEFINE: %{compile} = warpheat %clang -O0 -fPIC -fprofile-instr-generate-gpu %s
// RUN: echo 'void launch(); static int Early = (launch(), 0);' > early.cpp
// RUN: %{compile} -DLIBRARY -c -o library.o && g++ -shared -fPIC library.o early.cpp %cudart -o library.so
// RUN: %{compile} ./library.so %cudart -o app
// RUN: for try in 1 2 3 4 5; do WARPHEAT_CONTINUOUS=1 timeout 60 ./app || exit 1; done
// RUN: llvm-profdata show --counts --function=tick %arch.default.profraw | grep 'Function count: [1-9]'

#include <csignal>
#include <cstdlib>
#include <unistd.h>

template <int> __global__ void tick() {}

void launch();

#ifdef LIBRARY
void launch() { tick<0><<<1, 1>>>(); }
#else
int main() {
  // NOLINTNEXTLINE(bugprone-signal-handler): as programs do.
  (void)std::signal(SIGALRM, [](int) { std::exit(0); });
  launch();
  ualarm(100000, 0);
  for (;;)
    tick<0><<<1, 1>>>();
}
#endif
