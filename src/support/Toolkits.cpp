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

static std::string envOrEmpty(StringRef Name) {
  return sys::Process::GetEnv(Name).value_or("");
}

static Folders splitAt(StringRef Text, StringRef Separators) {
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
    if (const std::string Toolkit = namedBy(Word); !Toolkit.empty())
      namedToolkits().push_back(Toolkit);
}

/// Returns the /usr/local/cuda-VERSION folders. The oldest comes first, since a
/// driver can load the code of older toolkits.
static Folders versionedToolkits() {
  Folders Toolkits;
  for (const std::string &Name : namesInFolder("/usr/local"))
    if (Name.starts_with("cuda-"))
      Toolkits.push_back("/usr/local/" + Name);
  sort(Toolkits,
       [](StringRef A, StringRef B) { return A.compare_numeric(B) < 0; });
  return Toolkits;
}

static Folders installedToolkits() {
  Folders Toolkits = namedToolkits();
  for (const StringRef Program : {"ptxas", "nvcc"})
    for (const std::string &Folder : splitAt(envOrEmpty("PATH"), ":"))
      if (const std::string Path = joinPath(Folder, Program);
          sys::fs::can_execute(Path))
        append_values(Toolkits, Folder, toolkitOf(Path));
  for (const StringRef Name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    Toolkits.push_back(envOrEmpty(Name));
  Toolkits.push_back(toolkitOf(warpheatPath()));
  if (envOrEmpty("CUDA_HOME").empty()) {
    Toolkits.emplace_back("/usr/local/cuda");
    append_range(Toolkits, versionedToolkits());
  }
  return Toolkits;
}

/// Returns Python's prefix, which may be a conda environment, and the folders
/// where NVIDIA's wheels would be. This runs Python, since only it knows where
/// its packages are.
static Expected<Folders> toolkitsOfPython(const std::string &Python) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string OutputFile = Scratch->file("paths");
  if (Error Failure =
          run({Python, "-c",
               "import sys; print(sys.prefix, *sys.path, sep='\\n')"},
              {.Input = "", .Output = OutputFile, .Errors = ""})
              .takeError())
    return Failure;
  Expected<std::string> Printed = readFile(OutputFile);
  if (!Printed)
    return Printed.takeError();
  const auto [Prefix, Paths] = StringRef(*Printed).split('\n');
  Folders Toolkits = {Prefix.str()};
  for (const std::string &Packages : splitAt(Paths, "\n"))
    // CUDA 12 has a folder for each wheel, and CUDA 13 has one for all.
    for (const StringRef Wheel : {"nvidia/cuda_nvcc", "nvidia/cuda_cupti",
                                  "nvidia/cu13", "triton/backends/nvidia"})
      Toolkits.push_back(joinPath(Packages, Wheel));
  return Toolkits;
}

static Folders pythonToolkits() {
  Folders Pythons = namedToolkits();
  erase_if(Pythons, [](StringRef Path) { return sys::fs::is_directory(Path); });
  Pythons.emplace_back("python3");
  Folders Toolkits;
  for (const std::string &Python : Pythons)
    // A machine need not have Python.
    append_range(
        Toolkits,
        expectedToOptional(toolkitsOfPython(Python)).value_or(Folders()));
  return Toolkits;
}

/// Returns the first file called \p Name that \p Accepts, or "". Looks in the
/// \p Subfolders of each toolkit.
static std::string findFile(StringRef Name, ArrayRef<StringRef> Subfolders,
                            AcceptsFile Accepts) {
  std::set<sys::fs::UniqueID> Tried;
  auto FindIn = [&](const Folders &Toolkits) -> std::string {
    for (const std::string &Toolkit : Toolkits)
      for (const StringRef Subfolder : Subfolders) {
        const std::string Path =
            absolutePath(joinPath(Toolkit, Subfolder + Name));
        if (sys::fs::UniqueID File; !Toolkit.empty() &&
                                    !sys::fs::getUniqueID(Path, File) &&
                                    Tried.insert(File).second && Accepts(Path))
          return Path;
      }
    return "";
  };
  if (std::string Path = FindIn(installedToolkits()); !Path.empty())
    return Path;
  // Starting Python takes time, so that comes last and happens once.
  static const Folders PythonToolkits = pythonToolkits();
  return FindIn(PythonToolkits);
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
  return failure("PTX is compiled with ptxas, and no CUDA toolkit or "
                 "Python wheel here has it; put a toolkit's bin folder in "
                 "PATH, or `pip install nvidia-cuda-nvcc-cu12` (for CUDA 13, "
                 "nvidia-cuda-nvcc)");
}

Expected<Logged> runPtxas(const Command &Arguments, const std::string &Log,
                          std::string &Ptxas) {
  Logged Last;
  std::string Cause;
  auto IsNewEnough = [&](const std::string &Path) {
    Command Words = {Path};
    append_range(Words, Arguments);
    Last = {};
    Cause = toString(runLogged(Words, {.Errors = Log}).moveInto(Last));
    const StringRef Printed = Last.Printed;
    return !Printed.contains("Unsupported .version") &&
           !Printed.contains("is not defined for option 'gpu-name'");
  };
  if (Error Failure = findPtxas(IsNewEnough).moveInto(Ptxas))
    return Failure;
  if (!Cause.empty())
    return failure("{0}", Cause);
  return Last;
}

std::string findToolkitLibrary(StringRef Name, AcceptsFile Accepts) {
  return findFile(Name, {"lib64/", "lib/", "extras/CUPTI/lib64/"}, Accepts);
}

} // namespace warpheat
