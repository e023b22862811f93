#ifndef WARPHEAT_CPU_RUN_STOP_H
#define WARPHEAT_CPU_RUN_STOP_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace warpheat::cpu {

/// Saves the counts so far and ends the program, when the CPU device cannot run
/// something as a GPU would. An error code would not do: many programs ignore
/// errors and print a result anyway.
[[noreturn]] void stop(const llvm::Twine &Message);
/// Ends the program without running its exit handlers.
[[noreturn]] void stopAtOnce(const llvm::Twine &Message);

/// Saves the counts, calls \p OnSaved, and waits for a signal to end the
/// program.
[[noreturn]] void stopForSignal(llvm::function_ref<void()> OnSaved);

/// Makes each thread that stops call \p Save, outside any kernel.
void saveCountsOnStop(void (*Save)());
bool isStopping();

inline void stopOnError(llvm::Error Failure) {
  if (Failure)
    stop("the CPU device failed: " + toString(std::move(Failure)));
}

template <typename T> T stopOnError(llvm::Expected<T> Result) {
  stopOnError(Result.takeError());
  return std::forward<T>(*Result);
}

} // namespace warpheat::cpu

#endif
