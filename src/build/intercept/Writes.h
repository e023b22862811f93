// Some recipes that write a generated file cannot be skipped, since they also
// compile, link or test:
//
//   generate: generate.cu
//           nvcc generate.cu -o generate && ./generate > table.h
//
// If such a recipe is out of date only because of Warpheat, it runs, but its
// writes to existing sources are discarded: those files are *kept*. The
// recipe's first process decides which files are kept, and the others inherit
// the decision in KeptVariable.

#ifndef WARPHEAT_BUILD_INTERCEPT_WRITES_H
#define WARPHEAT_BUILD_INTERCEPT_WRITES_H

namespace warpheat {

/// Which old files a recipe may not replace.
enum class Kept : char {
  Nothing = '-',
  Sources = 's',
  /// Any text file, until the recipe starts a compiler and so turns out not to
  /// be a generator.
  Text = 't',
};

/// Returns true if the name is that of a source or a header.
bool isSourceName(const char *Path);

/// Reads from KeptVariable which files the parent process keeps.
void inheritKept();
/// Sets what this process and its children keep. \p Target names the recipe.
void setKept(Kept Files, const char *Target);
Kept kept();

/// Records that this process is a compiler, whose own writes all take effect.
void noteCompiler(int Count, char **Words);

} // namespace warpheat

#endif
