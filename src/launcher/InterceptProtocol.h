#ifndef WARPHEAT_LAUNCHER_INTERCEPTPROTOCOL_H
#define WARPHEAT_LAUNCHER_INTERCEPTPROTOCOL_H

namespace warpheat {

/// The path of the launcher to put before each Clang that starts.
constexpr char InterceptVariable[] = "WARPHEAT_DEBUG_INTERCEPT";
/// If not empty, Ninja takes all that it is asked for to be out of date.
constexpr char RebuildVariable[] = "WARPHEAT_DEBUG_REBUILD";

} // namespace warpheat

#endif
