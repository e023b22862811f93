#include "launcher/Job.h"

#include "support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

bool Job::has(StringRef Flag) const { return is_contained(Words, Flag); }

StringRef Job::valueOf(StringRef Flag) const {
  const auto Found = find(Words, Flag);
  return Words.end() - Found > 1 ? StringRef(Found[1]) : StringRef();
}

Command Job::withAdded() const {
  Command All = Words;
  append_range(All, Added);
  return All;
}

std::string Job::sourcePath() const {
  return absolutePath(joinPath(sys::path::parent_path(Words.back()),
                               valueOf("-main-file-name")));
}

bool Job::isCudaDeviceCompile() const {
  return isCompile() && has("-fcuda-is-device") &&
         valueOf("-triple").starts_with("nvptx64");
}

bool Job::isDeviceCompile() const {
  return isCompile() && (has("-fcuda-is-device") || has("-fsycl-is-device") ||
                         has("-fopenmp-is-target-device"));
}

bool Job::runsPasses() const {
  return isCompile() && !has("-E") && !has("-disable-llvm-passes");
}

bool Job::changesKernels() const {
  return any_of(Added, [](StringRef Word) {
    return Word.starts_with("-fprofile-instrument");
  });
}

/// Takes ` "word" "word"` off \p Text. A word may hold a newline.
static Command takeWords(StringRef &Text) {
  Command Words;
  while (Text.consume_front(" \"")) {
    std::string &Word = Words.emplace_back();
    while (!Text.empty() && !Text.consume_front("\"")) {
      Text.consume_front("\\");
      Word += Text.take_front();
      Text = Text.substr(1);
    }
  }
  return Words;
}

static bool isBanner(StringRef Line) {
  return any_of(
      std::array{"Target: ", "Thread model: ", "InstalledDir: ",
                 "Build config: ", "Configuration file: ", " (in-process)"},
      [&](StringRef Start) { return Line.starts_with(Start); });
}

JobListing JobListing::parse(StringRef Text) {
  JobListing Listing;
  while (!Text.empty()) {
    if (Command Words = takeWords(Text); !Words.empty())
      Listing.Jobs.push_back({std::move(Words), {}});
    StringRef Line;
    std::tie(Line, Text) = Text.split('\n');
    if (Line.empty())
      continue;

    StringRef Version = Line.split("clang version ").second;
    const bool IsVersion = Listing.ClangVersion == 0 &&
                           !Version.consumeInteger(10, Listing.ClangVersion);
    (IsVersion || isBanner(Line) ? Listing.Banner : Listing.Messages) +=
        (Line + "\n").str();
  }
  return Listing;
}

} // namespace warpheat
