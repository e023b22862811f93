#ifndef WARPHEAT_CPU_RUN_STOP_H
#define WARPHEAT_CPU_RUN_STOP_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace warpheat::cpu {

/// Ends the program, for what the CPU device cannot run as a GPU would. An
/// error code would not do: many programs ignore those, and print a result.
/// The counts so far are saved.
[[noreturn]] void stop(const llvm::Twine &Message);
/// Ends the program without running its exit handlers.
[[noreturn]] void stopAtOnce(const llvm::Twine &Message);

/// Saves the counts, calls \p Saved, and waits for a signal to end the program.
[[noreturn]] void stopForSignal(llvm::function_ref<void()> Saved);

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
