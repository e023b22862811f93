// What --build tells the library that it preloads (launcher/Intercept.cpp).

#ifndef WARPHEAT_LAUNCHER_INTERCEPTPROTOCOL_H
#define WARPHEAT_LAUNCHER_INTERCEPTPROTOCOL_H

namespace warpheat {

/// The path of the launcher to put before each Clang that starts.
constexpr char InterceptVariable[] = "WARPHEAT_DEBUG_INTERCEPT";
/// If this is set, the launcher is put before each GCC too.
constexpr char InterceptGccVariable[] = "WARPHEAT_DEBUG_INTERCEPT_GCC";
/// The paths of GCC's drivers for C and C++, as an extended glob.
constexpr char GccPattern[] = "*/?(*([!/])-)@(gcc|g++|cc|c++)?(-+([0-9.]))";
/// The runtime for host counters, for each link to take, once it is there.
constexpr char LinkAlsoVariable[] = "WARPHEAT_DEBUG_LINK_ALSO";

/// A time, in nanoseconds since 1970. The next two variables apply to files
/// that are older than it; if it is 0, to none.
constexpr char ChangedAtVariable[] = "WARPHEAT_DEBUG_CHANGED_AT";
/// A digit for the Outdated files.
constexpr char OutdatedVariable[] = "WARPHEAT_DEBUG_OUTDATED";
/// The sources that make and ninja are to believe were changed at that time, by
/// name: "/a.cpp/b.cu/". So were all that hold GPU code, unless only links are
/// Outdated.
constexpr char ChangedNamesVariable[] = "WARPHEAT_DEBUG_CHANGED_NAMES";

/// Which compiled files make and ninja are to believe are out of date. Each
/// includes those before it.
enum class Outdated : char {
  /// Programs and libraries that hold or call GPU code.
  GpuLinks = '1',
  /// Objects that do.
  GpuFiles = '2',
  /// Whatever Clang or GCC compiled.
  HostFiles = '3',
};

/// The folder in which processes ask for claims (cli/Claims.h).
constexpr char RequestsVariable[] = "WARPHEAT_DEBUG_REQUESTS";
/// In that folder: a file that holds a path, and is removed when it is
/// answered; a file that says why a claim was refused; and a locked file that
/// is named for the machine on which Warpheat runs.
constexpr char RequestSuffix[] = ".request";
constexpr char RefusalName[] = "refusal";
constexpr char PresencePrefix[] = "present-on-";

/// The folder of cli/GeneratedFiles.h.
constexpr char GeneratedVariable[] = "WARPHEAT_DEBUG_GENERATED";
/// In that folder: a file that is as old as the command; one that exists while
/// the targets of skipped rules are to be marked as new, and is as old as that;
/// a link to each such target; a link to each file whose new contents were
/// discarded; the folder, program and build file of each ninja; ninja's rules;
/// beside each saved original, a link to its place; a link to each file that a
/// compiler or linker wrote under orders; and one to each old file of GPU code
/// that a linker read.
constexpr char StartedName[] = "started";
constexpr char MarkingName[] = "marking";
constexpr char SkippedSuffix[] = ".skipped";
constexpr char KeptSuffix[] = ".kept";
constexpr char NinjaSuffix[] = ".ninja";
constexpr char RuleSuffix[] = ".rule";
constexpr char OriginalSuffix[] = ".original";
constexpr char WrittenSuffix[] = ".written";
constexpr char LeftOutSuffix[] = ".left-out";
/// For an original that was a symbolic link: a link to its place, and beside
/// that, a copy of it.
constexpr char SymlinkSuffix[] = ".symlink";
constexpr char SymlinkTextSuffix[] = ".text";
/// The files that a recipe may not replace (launcher/intercept/Writes.h). Its
/// first value has room for any other.
constexpr char KeptVariable[] = "WARPHEAT_DEBUG_KEPT";
constexpr char NothingKept[] = "-0000000000000000";
/// make sets this for each recipe: its target's absolute path, a line break,
/// and the prerequisites that are newer. A rule of ninja's has tabs between its
/// targets, and a line for each input.
constexpr char RuleVariable[] = "WARPHEAT_DEBUG_RULE";

/// Names a rule or an original. This is FNV-1a, since the library cannot use
/// LLVM.
inline unsigned long hashOf(const char *Folder, const char *Name) {
  unsigned long Hash = 0xcbf29ce484222325;
  const char *const Parts[] = {Folder, Name};
  for (const char *Text : Parts)
    for (; *Text; ++Text)
      Hash = (Hash ^ static_cast<unsigned char>(*Text)) * 0x100000001b3;
  return Hash;
}

constexpr const char *InterceptVariables[] = {
    InterceptVariable, LinkAlsoVariable,     ChangedAtVariable,
    OutdatedVariable,  ChangedNamesVariable, RequestsVariable,
    GeneratedVariable, KeptVariable,         InterceptGccVariable};

} // namespace warpheat

#endif
