// The host functions that generated code calls. Each `Where` is a source
// position with a description of the code there, for messages.

#ifndef WARPHEAT_CPU_RUN_CALLS_H
#define WARPHEAT_CPU_RUN_CALLS_H

#include "cpu/run/Launch.h"

namespace warpheat::cpu::calls {

Thread *self();

/// Does \p Op with the lanes in \p Members. Only a shuffle has a \p Source.
int64_t collective(Thread &Self, const char *Where, WarpOp Op, LaneMask Members,
                   int64_t Value, uint32_t Source);
/// Returns a ballot among the lanes that reach this program point together.
LaneMask converge(Thread &Self, const char *Where, bool Vote);
/// Returns the number of threads whose \p Vote was true.
uint32_t barrier(Thread &Self, const char *Where, uint32_t Number,
                 uint32_t Expected, bool Vote, bool OnlyArrive);
void pause(Thread &Self, const char *Where, bool OnlyWaiting);

void exitThread(Thread &Self);
void trap(Thread &Self);
void failAssertion(const char *Condition, const char *File, uint32_t Line,
                   const char *Function);
void stopAt(Thread &Self, const char *Where);
void checkShared(Thread &Self, const char *Where, uint64_t Offset,
                 uint64_t Bytes);

uint64_t nanoseconds();
/// \p Arguments are packed, each at its own alignment.
int32_t print(const char *Format, const char *Arguments);
/// Runs printf for an AMD GPU, and returns the number of bytes printed.
/// \p Words holds the stream, the format and the arguments.
uint64_t printMessage(const uint64_t *Words);

} // namespace warpheat::cpu::calls

#endif
