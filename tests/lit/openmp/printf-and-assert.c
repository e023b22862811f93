// RUN: %scratch && warpheat %omp-clang %omp-target -O2 %s -o app
// RUN: ./app | FileCheck %s --check-prefixes=CHECK,%if gpu %{GPU%} %else %{HOST%}
// RUN: not --crash ./app again 2>&1 | FileCheck %s --check-prefix=%if gpu %{FAILS%} %else %{HOST-FAILS%}

#include <assert.h>
#include <omp.h>
#include <stdio.h>

int main(int Count, char **Words) {
  (void)Words;
#pragma omp target
  {
    const double Start = omp_get_wtime();
    printf("device %d of %d, %s, %d\n", omp_get_device_num(),
           omp_get_num_devices() > 0, "here", 41 + Count);
    // GPU: device 0 of 1, here, 42
    // HOST: of 1, here, 42
    printf("%.0f s later\n", omp_get_wtime() - Start);
    // CHECK: 0 s later
    assert(Count == 1);
    // FAILS: Assertion `Count == 1` failed
    // HOST-FAILS: Assertion `Count == 1' failed
  }
}
