#ifndef WARPHEAT_RUNTIME_LINUX_NATIVE_H
#define WARPHEAT_RUNTIME_LINUX_NATIVE_H

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace warpheat::runtime::os {

constexpr char NullDevice[] = "/dev/null";
constexpr bool isSeparator(char Letter) { return Letter == '/'; }

using NativeMutex = pthread_mutex_t;
using NativeSharedMutex = pthread_rwlock_t;
using NativeFile = FILE *;

} // namespace warpheat::runtime::os

#endif
