#include "launcher/clang/Job.h"

#include "profile/Counts.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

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
  return isCompile() && has("-fcuda-is-device") && !isOpenMpDeviceCompile() &&
         valueOf("-triple").starts_with("nvptx64");
}

bool Job::isHipDeviceCompile() const {
  return isCompile() && has("-fcuda-is-device") && !isOpenMpDeviceCompile() &&
         valueOf("-triple").starts_with("amdgcn");
}

bool Job::isOpenMpDeviceCompile() const {
  return isCompile() && has("-fopenmp-is-target-device") &&
         targetOfFile(valueOf("-triple")) != HostTarget;
}

bool Job::hasSameSource(const Job &Other) const {
  return isCompile() && Other.isCompile() &&
         valueOf("-main-file-name") == Other.valueOf("-main-file-name") &&
         joinedValueOf("-cuid=") == Other.joinedValueOf("-cuid=");
}

bool Job::isDeviceCompile() const {
  return isCompile() && (has("-fcuda-is-device") || has("-fsycl-is-device") ||
                         has("-fopenmp-is-target-device"));
}

std::vector<std::string> Job::systemFolders() const {
  std::vector<std::string> Folders;
  for (const auto [Flag, Folder] : zip(Words, drop_begin(Words)))
    if (is_contained(
            {"-isystem", "-internal-isystem", "-internal-externc-isystem"},
            Flag))
      Folders.push_back(Folder);
  return Folders;
}

bool Job::runsPasses() const {
  return isCompile() && !has("-E") && !has("-disable-llvm-passes");
}

bool Job::changesKernels() const {
  return any_of(Added, [](StringRef Word) {
    return Word.starts_with("-fprofile-instrument");
  });
}

StringRef Job::glueFile() const {
  return valueOf("assembler").ends_with(".mcin") ? valueOf("assembler") : "";
}

bool namesHip(StringRef Word) {
  return Word.ends_with(".hip") || Word == "hip" || Word == "-xhip" ||
         sys::path::filename(Word).starts_with("hipcc");
}

bool namesGpuSource(StringRef Word) {
  return Word.ends_with(".cu") || Word == "cuda" || Word == "cu" ||
         Word == "-xcuda" || namesHip(Word);
}

/// Removes ` "word" "word"` from the front of \p Text, and returns the words. A
/// word may contain a newline.
static Command consumeWords(StringRef &Text) {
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
      [&](StringRef Prefix) { return Line.starts_with(Prefix); });
}

/// Moves each device compile before its host compile. For relocatable HIP, the
/// driver may list all host compiles first.
static void putDeviceFirst(std::vector<Job> &Jobs) {
  for (auto Device = Jobs.begin(); Device != Jobs.end(); ++Device)
    if (Device->isHipDeviceCompile() && Device->has("-fgpu-rdc"))
      std::rotate(std::find_if(Jobs.begin(), Device,
                               [&](const Job &Host) {
                                 return Host.hasSameSource(*Device) &&
                                        !Host.isDeviceCompile();
                               }),
                  Device, Device + 1);
}

JobListing JobListing::parse(StringRef Text) {
  JobListing Listing;
  while (!Text.empty()) {
    if (Command Words = consumeWords(Text); !Words.empty())
      Listing.Jobs.push_back({{std::move(Words)}, {}, {}});
    StringRef Line;
    std::tie(Line, Text) = Text.split('\n');
    if (Line.empty())
      continue;

    if (Line.starts_with("#") && Line.contains("HIP Object Generator")) {
      // The assembly extends up to the first job.
      Listing.Glue = Text.take_front(Text.find("\n \"") + 1);
      Text = Text.drop_front(Listing.Glue.size());
      continue;
    }
    const StringRef Version =
        Line.split("clang version ").second.take_while([](char Letter) {
          return isDigit(Letter) || Letter == '.';
        });
    const bool IsVersion =
        Listing.ClangVersion.empty() && !Listing.ClangVersion.tryParse(Version);
    (IsVersion || isBanner(Line) ? Listing.Banner : Listing.Messages) +=
        (Line + "\n").str();
  }
  putDeviceFirst(Listing.Jobs);
  return Listing;
}

} // namespace warpheat
