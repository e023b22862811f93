/* Lets a program save or discard its device counts. Copy this file into your
 * project: it needs no library, and does nothing in a build without counters.
 *
 * Each function acts on every GPU and shared library of the process. It waits
 * for running kernels, so it must not be called during stream capture. It
 * returns 0, or -1 if counts were lost or there are no counters.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */

#ifndef WARPHEAT_H
#define WARPHEAT_H

/* NOLINTBEGIN: this is C. */
#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) int __warpheat_dump(void);
__attribute__((weak, visibility("default"))) int __warpheat_reset(void);

/* Adds the counts so far to the raw files. They are not added again at exit. */
static __inline__ int warpheat_dump_counts(void) {
  return __warpheat_dump ? __warpheat_dump() : -1;
}

/* Discards the counts and launch facts that have not been saved. */
static __inline__ int warpheat_reset_counts(void) {
  return __warpheat_reset ? __warpheat_reset() : -1;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
