#ifndef WARPHEAT_TUNE_TIMER_THREADNAMES_H
#define WARPHEAT_TUNE_TIMER_THREADNAMES_H

namespace warpheat {

/// The name of a thread that runs none of the program's code.
constexpr char DriverThreadName[] = "gpu-driver";

} // namespace warpheat

#endif
