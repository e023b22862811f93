#include "support/Toolkits.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <set>

using namespace llvm;

namespace warpheat {

using Folders = std::vector<std::string>;

Folders &namedToolkits() {
  static Folders Named;
  return Named;
}

static std::string variable(StringRef Name) {
  return sys::Process::GetEnv(Name).value_or("");
}

static Folders partsOf(StringRef Text, StringRef Separators) {
  SmallVector<StringRef> Parts;
  SplitString(Text, Parts, Separators);
  return {Parts.begin(), Parts.end()};
}

std::string toolkitOf(StringRef Program) {
  const ErrorOr<std::string> Path = sys::findProgramByName(Program);
  SmallString<128> Real;
  if (!Path || sys::fs::real_path(*Path, Real))
    return "";
  return sys::path::parent_path(sys::path::parent_path(Real)).str();
}

/// Returns the toolkit's folder or the Python that \p Word names, if any.
static std::string namedBy(StringRef Word) {
  if (Word.consume_front("--cuda-path="))
    return absolutePath(Word);
  // As in CUDACXX=/opt/cuda/bin/nvcc.
  const StringRef Program = Word.substr(Word.rfind('=') + 1);
  if (sys::path::filename(Program) == "nvcc")
    return toolkitOf(Program);
  // An environment's scripts, such as pytest, lie beside its Python.
  const StringRef Folder = sys::path::parent_path(Program);
  const std::string Python = absolutePath(joinPath(Folder, "python3"));
  return sys::path::filename(Folder) == "bin" && sys::fs::can_execute(Python)
             ? Python
             : "";
}

void noteToolkitsOf(const Command &Words) {
  for (const std::string &Word : Words)
    if (const std::string Found = namedBy(Word); !Found.empty())
      namedToolkits().push_back(Found);
}

/// Oldest first, since a driver loads the code of older toolkits.
static Folders versionedToolkits() {
  Folders Found;
  for (const std::string &Name : namesInFolder("/usr/local"))
    if (Name.starts_with("cuda-"))
      Found.push_back("/usr/local/" + Name);
  sort(Found,
       [](StringRef A, StringRef B) { return A.compare_numeric(B) < 0; });
  return Found;
}

static Folders installedToolkits() {
  Folders Found = namedToolkits();
  for (const StringRef Program : {"ptxas", "nvcc"})
    for (const std::string &Folder : partsOf(variable("PATH"), ":"))
      if (const std::string Path = joinPath(Folder, Program);
          sys::fs::can_execute(Path))
        append_values(Found, Folder, toolkitOf(Path));
  for (const StringRef Name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    Found.push_back(variable(Name));
  Found.push_back(toolkitOf(warpheatPath()));
  if (variable("CUDA_HOME").empty()) {
    Found.emplace_back("/usr/local/cuda");
    append_range(Found, versionedToolkits());
  }
  return Found;
}

/// Only Python knows where its packages are. Returns its prefix, which may be a
/// conda environment, and the folders that wheels would have.
static Expected<Folders> toolkitsOfPython(const std::string &Python) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string Answer = Scratch->file("paths");
  if (Error Failure =
          run({Python, "-c",
               "import sys; print(sys.prefix, *sys.path, sep='\\n')"},
              {.Input = "", .Output = Answer, .Errors = ""})
              .takeError())
    return Failure;
  Expected<std::string> Printed = readFile(Answer);
  if (!Printed)
    return Printed.takeError();
  const auto [Prefix, Paths] = StringRef(*Printed).split('\n');
  Folders Found = {Prefix.str()};
  for (const std::string &Packages : partsOf(Paths, "\n"))
    // CUDA 12 has a folder for each wheel, and CUDA 13 has one for all.
    for (const StringRef Wheel : {"cuda_nvcc", "cuda_cupti", "cu13"})
      Found.push_back(joinPath(Packages, "nvidia/" + Wheel));
  return Found;
}

static Folders pythonToolkits() {
  Folders Pythons = namedToolkits();
  erase_if(Pythons, [](StringRef Path) { return sys::fs::is_directory(Path); });
  Pythons.emplace_back("python3");
  Folders Found;
  for (const std::string &Python : Pythons)
    // A machine need not have Python.
    append_range(
        Found,
        expectedToOptional(toolkitsOfPython(Python)).value_or(Folders()));
  return Found;
}

/// \p Places are the folders of a toolkit that may have the file.
static std::string findFile(StringRef Name, ArrayRef<StringRef> Places,
                            AcceptsFile Accepts) {
  std::set<sys::fs::UniqueID> Tried;
  auto FindIn = [&](const Folders &Toolkits) -> std::string {
    for (const std::string &Toolkit : Toolkits)
      for (const StringRef Place : Places) {
        const std::string Path = absolutePath(joinPath(Toolkit, Place + Name));
        if (sys::fs::UniqueID File; !Toolkit.empty() &&
                                    !sys::fs::getUniqueID(Path, File) &&
                                    Tried.insert(File).second && Accepts(Path))
          return Path;
      }
    return "";
  };
  if (std::string Found = FindIn(installedToolkits()); !Found.empty())
    return Found;
  // Starting Python takes time, so that comes last and happens once.
  static const Folders OfPython = pythonToolkits();
  return FindIn(OfPython);
}

Expected<std::string> findPtxas(AcceptsFile Accepts) {
  std::string Last;
  findFile("ptxas", {"", "bin/"}, [&](const std::string &Path) {
    if (!sys::fs::can_execute(Path))
      return false;
    Last = Path;
    return !Accepts || Accepts(Path);
  });
  if (!Last.empty())
    return Last;
  return failure("variants are compiled with ptxas, and no CUDA toolkit or "
                 "Python wheel here has it; put a toolkit's bin folder in "
                 "PATH, or `pip install nvidia-cuda-nvcc-cu12` (for CUDA 13, "
                 "nvidia-cuda-nvcc)");
}

std::string findToolkitLibrary(StringRef Name, AcceptsFile Accepts) {
  return findFile(Name, {"lib64/", "lib/", "extras/CUPTI/lib64/"}, Accepts);
}

} // namespace warpheat
