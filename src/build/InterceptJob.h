// What --build tells the library that it preloads (intercept/Intercept.cpp),
// and the files in which that library answers.

#ifndef WARPHEAT_BUILD_INTERCEPTJOB_H
#define WARPHEAT_BUILD_INTERCEPTJOB_H

#include "abi/JobFile.h"

namespace warpheat {

/// Names the file of the BuildJob.
constexpr char BuildJobVariable[] = "WARPHEAT_BUILD_JOB";

/// The compilers before which the launcher is put.
enum class Intercepted : char { None, GpuCompilers, AlsoGcc };

/// Which compiled files make and ninja are to believe are out of date. Each
/// value includes those before it.
enum class Outdated : char {
  Nothing,
  /// Programs and libraries that hold or call GPU code.
  GpuLinks,
  /// Objects that do.
  GpuFiles,
  /// Whatever Clang or GCC compiled.
  HostFiles,
};

/// The part of a BuildJob that the library reads.
template <typename Types> struct InterceptJobOf {
  /// Unless this is None, Launcher is the path of `warpheat`.
  Intercepted Compilers = Intercepted::None;
  Types::Text Launcher = {};
  /// A library for each link to take, once that file exists.
  Types::Text LinkAlso = {};

  /// A time, in nanoseconds since 1970. The next two members apply to files
  /// that are older than it; if it is 0, to none.
  long ChangedAt = 0;
  Outdated Files = Outdated::Nothing;
  /// The real paths of sources that are to look as if changed at that time.
  Types::List ChangedSources = {};

  /// The folder in which processes ask for claims (build/Claims.h).
  Types::Text RequestsFolder = {};
  /// The folder of build/GeneratedFiles.h.
  Types::Text GeneratedFolder = {};

  void members(auto &Map) {
    Map("intercepts", Compilers, {"none", "gpu-compilers", "also-gcc"});
    Map("launcher", Launcher);
    Map("link-also", LinkAlso);
    Map("changed-at", ChangedAt);
    Map("outdated", Files, {"nothing", "gpu-links", "gpu-files", "host-files"});
    Map("changed-source", ChangedSources);
    Map("requests-folder", RequestsFolder);
    Map("generated-folder", GeneratedFolder);
  }
};

/// In RequestsFolder: a file that holds a path, and is removed when it is
/// answered; a file that says why a claim was refused; and a locked file that
/// is named for the machine on which Warpheat runs.
constexpr char RequestSuffix[] = ".request";
constexpr char RefusalName[] = "refusal";
constexpr char PresencePrefix[] = "present-on-";

/// In GeneratedFolder: a file that is as old as the command; one that exists
/// while the targets of skipped rules are to be marked as new, and is as old as
/// that; a link to each such target; a link to each file whose new contents
/// were discarded; the folder, program and build file of each ninja; ninja's
/// rules; beside each saved original, a link to its place; a link to each file
/// that a compiler or linker wrote under orders; and one to each old file of
/// GPU code that a linker read.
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

// The next two variables cannot be in the job, since each recipe has its own.

/// The files that a recipe may not replace (build/intercept/Writes.h). Its
/// first value has room for any other.
constexpr char KeptVariable[] = "WARPHEAT_RECIPE_KEEPS";
constexpr char NothingKept[] = "-0000000000000000";
/// make sets this for each recipe: its target's absolute path, a line break,
/// and the prerequisites that are newer. A rule of ninja's has tabs between its
/// targets, and a line for each input.
constexpr char RuleVariable[] = "WARPHEAT_RECIPE";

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

} // namespace warpheat

#endif
