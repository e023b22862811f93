// The settings that --build passes to the library that it preloads
// (intercept/Intercept.cpp), and the files through which the two communicate.

#ifndef WARPHEAT_BUILD_INTERCEPTJOB_H
#define WARPHEAT_BUILD_INTERCEPTJOB_H

#include "abi/JobFile.h"

namespace warpheat {

/// Names the file of the BuildJob.
constexpr char BuildJobVariable[] = "WARPHEAT_BUILD_JOB";

/// The compilers that are run through the launcher.
enum class Intercepted : char { None, GpuCompilers, AlsoGcc };

/// Which compiled files make and ninja are to believe are out of date. Each
/// value includes those before it.
enum class Outdated : char {
  Nothing,
  /// Programs and libraries that hold or call GPU code.
  GpuLinks,
  /// Object files that hold or call GPU code.
  GpuFiles,
  /// Whatever Clang or GCC compiled.
  HostFiles,
};

/// The part of a BuildJob that the library reads.
template <typename Types> struct InterceptJobOf {
  /// Unless Compilers is None, Launcher is the path of `warpheat`.
  Intercepted Compilers = Intercepted::None;
  Types::Text Launcher = {};
  /// A library to add to each link, once that file exists.
  Types::Text LinkAlso = {};

  /// A time, in nanoseconds since 1970. Files and ChangedSources apply only to
  /// files that are older, and so to none if this is 0.
  long ChangedAt = 0;
  Outdated Files = Outdated::Nothing;
  /// The real paths of sources that are to look as if changed at that time.
  Types::List ChangedSources = {};
  /// The base names of the ChangedSources that the build itself wrote. A recipe
  /// may have copied such a file from another folder, so every source with the
  /// same name looks changed too.
  Types::List CopiedNames = {};

  /// The folder in which processes ask for claims (build/Claims.h).
  Types::Text RequestsFolder = {};
  /// The working folder of GeneratedFiles (build/GeneratedFiles.h).
  Types::Text GeneratedFolder = {};

  void members(auto &Map) {
    Map("intercepts", Compilers, {"none", "gpu-compilers", "also-gcc"});
    Map("launcher", Launcher);
    Map("link-also", LinkAlso);
    Map("changed-at", ChangedAt);
    Map("outdated", Files, {"nothing", "gpu-links", "gpu-files", "host-files"});
    Map("changed-source", ChangedSources);
    Map("copied-name", CopiedNames);
    Map("requests-folder", RequestsFolder);
    Map("generated-folder", GeneratedFolder);
  }
};

// These files are in RequestsFolder.

/// Holds a path to claim, and is removed once the request is answered.
constexpr char RequestSuffix[] = ".request";
/// Holds the reason why a claim was refused.
constexpr char RefusalName[] = "refusal";
/// Is locked while Warpheat runs. The machine's name follows the prefix.
constexpr char PresencePrefix[] = "present-on-";

// These files are in GeneratedFolder.

/// Its time is when the command's first build started.
constexpr char StartedName[] = "started";
/// Exists during GeneratedFiles::protect, and its time is when that started.
constexpr char MarkingName[] = "marking";
/// Links to the target of a skipped rule.
constexpr char SkippedSuffix[] = ".skipped";
/// Links to a file whose new contents were discarded.
constexpr char KeptSuffix[] = ".kept";
/// Holds the program, build file and folder of a ninja that ran.
constexpr char NinjaSuffix[] = ".ninja";
/// Holds the targets and inputs of one of ninja's rules.
constexpr char RuleSuffix[] = ".rule";
/// Lies beside a saved original, and links to the file that it was copied from.
constexpr char OriginalSuffix[] = ".original";
/// Links to a file that an intercepted compiler or linker wrote.
constexpr char WrittenSuffix[] = ".written";
/// Links to a file with GPU code that was linked without being rebuilt.
constexpr char LeftOutSuffix[] = ".left-out";
/// Links to the path of an original that was a symbolic link.
constexpr char SymlinkSuffix[] = ".symlink";
/// Follows SymlinkSuffix, and names a copy of that symbolic link.
constexpr char SymlinkTextSuffix[] = ".text";

// The next two variables cannot be in the job, since each recipe has its own.

/// Says which files a recipe may not replace (build/intercept/Writes.h). It is
/// overwritten in place, so its initial value is as long as any other.
constexpr char KeptVariable[] = "WARPHEAT_RECIPE_KEEPS";
constexpr char NothingKept[] = "-0000000000000000";
/// make sets this for each recipe: its target's absolute path, a line break,
/// and the prerequisites that are newer. A ninja rule's file is similar, but
/// has tabs between its targets, and a line for each input.
constexpr char RuleVariable[] = "WARPHEAT_RECIPE";

/// Returns the hash that names the file of a rule or an original. This is
/// FNV-1a, since the preloaded library cannot use LLVM.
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
