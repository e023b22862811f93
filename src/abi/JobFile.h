// One part of Warpheat tells another what to do through a job file: a BuildJob
// for the processes of a build, a CompileJob for the plugin, and a RunJob for
// the user's program. A job is a structure that lists its members once:
//
//   void members(auto &Map) { Map("target", Target); Map("counts", Counts); }
//
// Its file has a line for each member that is set, and for each item of a list:
//
//   target=sm_90
//   counts=1
//
// In a value, \n stands for a line break and \\ for a backslash. The format is
// not JSON, because a path may be any bytes, and because the libraries that are
// loaded into users' processes have only the C library. support/JobFiles.h
// writes the files.

#ifndef WARPHEAT_ABI_JOBFILE_H
#define WARPHEAT_ABI_JOBFILE_H

// On Windows, runtime/System.h declares the C library's functions instead.
#ifndef _WIN32
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif

namespace warpheat::abi {

/// The values of one key, where they lie in the text of a job file.
class JobList {
public:
  JobList() = default;
  JobList(const char *Lines, const char *End, const char *Key)
      : Lines(Lines), End(End), Key(Key) {}

  /// Returns the first value after \p Previous, or null if there is none.
  const char *next(const char *Previous = nullptr) const {
    const size_t Length = strlen(Key);
    for (const char *Line = Previous ? Previous + strlen(Previous) + 1 : Lines;
         Line != End; Line += strlen(Line) + 1)
      if (strncmp(Line, Key, Length) == 0 && Line[Length] == '=')
        return Line + Length + 1;
    return nullptr;
  }
  bool empty() const { return next() == nullptr; }
  bool contains(const char *Sought) const {
    const char *Value = next();
    while (Value && strcmp(Value, Sought) != 0)
      Value = next(Value);
    return Value != nullptr;
  }

private:
  const char *Lines = nullptr;
  const char *End = nullptr;
  const char *Key = "";
};

/// The member types of a job in code that has no C++ library. They point into
/// the file's text. A Text is null if the file does not have it.
struct JobViews {
  using Text = const char *;
  using List = JobList;
};

/// Fills in the members of a job. A member that the file lacks keeps its value.
class JobReader {
public:
  /// Returns false if the file cannot be read.
  bool open(const char *Path) {
    FILE *File = fopen(Path, "rb");
    if (!File)
      return false;
    size_t Size = 0;
    for (size_t Room = 0; Size == Room;) {
      Room = (2 * Room) + 4096;
      char *Larger = static_cast<char *>(realloc(Lines, Room));
      if (!Larger)
        abort();
      Lines = Larger;
      Size += fread(Lines + Size, 1, Room - Size, File);
    }
    (void)fclose(File);
    splitLines(Size);
    return true;
  }
  /// Returns the job in the file that \p Variable names, with JobViews. Without
  /// such a file, it returns a job that asks for nothing.
  template <typename Job> Job viewInherited(const char *Variable) {
    Job Inherited = {};
    if (const char *Path = getenv(Variable); Path && open(Path))
      Inherited.members(*this);
    return Inherited;
  }
  /// Frees the text, to which no member may point any more.
  void close() { free(Lines); }
  /// Returns true if each line was a valid value of some member.
  bool understoodAll() const { return NumUnread == 0; }

  void operator()(const char *Key, JobList &Member) {
    forEachValue(Key, [](const char *) { return true; });
    Member = {Lines, End, Key};
  }
  template <typename T> void operator()(const char *Key, T &Member) {
    forEachValue(Key, [&](const char *Value) { return assign(Member, Value); });
  }
  /// Reads an enumeration, whose values have these names in order.
  template <typename Enum, size_t Count>
  void operator()(const char *Key, Enum &Member,
                  const char *const (&Names)[Count]) {
    forEachValue(Key, [&](const char *Value) {
      size_t Index = 0;
      while (Index < Count && strcmp(Value, Names[Index]) != 0)
        ++Index;
      Member = Index < Count ? static_cast<Enum>(Index) : Member;
      return Index < Count;
    });
  }

private:
  /// Ends each line with a null, removes the escapes, and drops empty lines.
  void splitLines(size_t Size) {
    Lines[Size] = '\n';
    End = Lines;
    const char *LineStart = End;
    for (size_t I = 0; I <= Size; ++I) {
      if (Lines[I] == '\\' && I + 1 < Size && Lines[I + 1] != '\0') {
        ++I;
        *End++ = Lines[I] == 'n' ? '\n' : Lines[I];
      } else if (Lines[I] != '\n' && Lines[I] != '\0') {
        *End++ = Lines[I];
      } else if (End != LineStart) {
        *End++ = '\0';
        LineStart = End;
        ++NumUnread;
      }
    }
  }

  void forEachValue(const char *Key, auto Accept) {
    const JobList Values(Lines, End, Key);
    for (const char *Value = Values.next(); Value; Value = Values.next(Value))
      NumUnread -= Accept(Value) ? 1 : 0;
  }

  static bool assign(bool &Member, const char *Value) {
    Member = strcmp(Value, "1") == 0;
    return Member || strcmp(Value, "0") == 0;
  }
  static bool assign(long &Member, const char *Value) {
    char *Rest = nullptr;
    Member = static_cast<long>(strtoul(Value, &Rest, 10));
    return *Rest == '\0';
  }
  template <typename T> static bool assign(T &Member, const char *Value) {
    if constexpr (requires { Member.emplace_back(Value); })
      Member.emplace_back(Value);
    else
      Member = Value;
    return true;
  }

  char *Lines = nullptr;
  char *End = nullptr;
  size_t NumUnread = 0;
};

} // namespace warpheat::abi

#endif
