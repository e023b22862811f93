#ifndef WARPHEAT_LAUNCHER_INTERCEPTPROTOCOL_H
#define WARPHEAT_LAUNCHER_INTERCEPTPROTOCOL_H

namespace warpheat {

/// The path of the launcher to put before each Clang that starts.
constexpr char InterceptVariable[] = "WARPHEAT_DEBUG_INTERCEPT";
/// A time, in nanoseconds since 1970, at which make and ninja are to believe
/// that every older source file was changed.
constexpr char ChangedAtVariable[] = "WARPHEAT_DEBUG_CHANGED_AT";
/// Narrows that to some names: "/a.cu/b.cpp/".
constexpr char ChangedNamesVariable[] = "WARPHEAT_DEBUG_CHANGED_NAMES";
/// The runtime for host counters, for each link to take, once it is there.
constexpr char LinkAlsoVariable[] = "WARPHEAT_DEBUG_LINK_ALSO";

} // namespace warpheat

#endif
