#ifndef WARPHEAT_LAUNCHER_GCOV_GCCPATTERN_H
#define WARPHEAT_LAUNCHER_GCOV_GCCPATTERN_H

namespace warpheat {

/// Matches the paths of GCC's drivers for C and C++, as an extended glob.
constexpr char GccPattern[] = "*/?(*([!/])-)@(gcc|g++|cc|c++)?(-+([0-9.]))";

} // namespace warpheat

#endif
