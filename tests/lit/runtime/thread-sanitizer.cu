// The runtime has no race while threads launch, dispatch and dump at once.

// REQUIRES: cuda && !asan
// RUN: %scratch && export WARPHEAT_DEVICE=cpu
// DEFINE: %{compile} = warpheat %clang -O2 -g -Xarch_host -fsanitize=thread %s
// DEFINE: %{link} = %host-clang -fsanitize=thread app.o %cudart -o app
// RUN: %{compile} -fprofile-generate-gpu -S --cuda-host-only -emit-llvm -o - | FileCheck %s
// CHECK: define {{.*}} @__warpheat_register_v3(
// CHECK-NOT: define
// CHECK: call void @__tsan_func_entry
// RUN: %{compile} -fprofile-generate-gpu -c -o app.o && %{link}
// RUN: setarch -R ./app && WARPHEAT_CONTINUOUS=1 setarch -R ./app && warpheat merge . -o app.heat
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 %{compile} -fprofile-use-gpu=app.heat -c -o app.o && %{link}
// RUN: WARPHEAT_DEBUG_CANDIDATE=1 WARPHEAT_LOG=launches setarch -R ./app 2>&1 | grep -c 'variant' | grep -x 200

#include "Test.h"
#include "warpheat.h"

#include <pthread.h>

__global__ void fill(int *Data, int Count) {
  if (static_cast<int>(threadIdx.x) < Count)
    Data[threadIdx.x] = Count;
}

static void *launchMany(void *Data) {
  for (int Round = 0; Round < 50; ++Round)
    fill<<<1, 32, 0, cudaStreamPerThread>>>(static_cast<int *>(Data), 20);
  return nullptr;
}

int main() {
  pthread_t Threads[4];
  for (pthread_t &Thread : Threads)
    pthread_create(&Thread, nullptr, launchMany, shared<int>(32));
  for (int Round = 0; Round < 20; ++Round)
    warpheat_dump_counts();
  for (const pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}
