#ifndef WARPHEAT_TUNE_TIMERPROTOCOL_H
#define WARPHEAT_TUNE_TIMERPROTOCOL_H

namespace warpheat {

/// The folder in which each timed process leaves a file with this suffix.
constexpr char TimesFolderVariable[] = "WARPHEAT_TIMES_FOLDER";
constexpr char TimesSuffix[] = ".times";
/// Of the file beside it, from a run with rehearsals.
constexpr char RehearsedSuffix[] = ".rehearsed";
/// Has a run with rehearsals compare results in place of times, into a file
/// with this suffix.
constexpr char CompareVariable[] = "WARPHEAT_DEBUG_COMPARE";
constexpr char ComparedSuffix[] = ".compared";

} // namespace warpheat

#endif
