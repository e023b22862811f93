#include "driver/Job.h"

#include "abi/Packed.h"
#include "driver/Files.h"
#include "driver/Spawn.h"
#include "profile/NvccNames.h"
#include "runtime/System.h"

#include <fcntl.h>
#include <fstream>
#include <map>
#include <mutex>
#include <sys/file.h>
#include <unistd.h>

namespace warpheat::driver {

static const abi::RunJobView &Job = runJob();

bool jobConcerns(const char *Symbol) {
  return mode() == abi::DriverMode::Survey ||
         Job.Kernels.contains(stableName(Symbol).c_str());
}

__attribute__((constructor)) static void warnOfLostJob() {
  if (const char *Path = getenv(abi::RunJobVariable);
      Path && access(Path, R_OK) != 0)
    WARPHEAT_WARN("running without variants: cannot read %s", Path);
}

std::string stemOf(const std::string &Bytes, unsigned Architecture) {
  char Name[64];
  (void)snprintf(Name, sizeof(Name), "/%016zx%zx-%u", abi::hashOf(Bytes),
                 Bytes.size(), Architecture);
  return Job.TablesFolder + std::string(Name);
}

void saveImage(const std::string &Stem, const std::string &Bytes) {
  const std::string Path = Stem + abi::ImageSuffix;
  if (access(Path.c_str(), F_OK) != 0 && !writeAtomically(Path, Bytes))
    WARPHEAT_WARN("cannot write %s; free some space in TMPDIR", Path.c_str());
}

void saveUse(const std::string &Stem, const std::string &Symbol,
             const std::string &Origin) {
  std::ofstream(Stem + abi::KernelsSuffix, std::ios::app)
      << Symbol + "\t" + Origin + "\n";
}

void saveVariable(const std::string &Name) {
  std::ofstream(std::string(Job.TablesFolder) + "/" + abi::VariablesFile,
                std::ios::app)
      << Name + "\n";
}

static std::optional<abi::ModuleTable> readTable(const std::string &Stem) {
  return abi::unpack<abi::ModuleTable>(contentsOf(Stem + abi::TableSuffix));
}

/// Has `warpheat` compile the module's table. The lock only keeps the ranks of
/// a parallel run from all compiling the same module. A table appears
/// atomically, so this is safe where locks do not work.
static abi::ModuleTable compile(const std::string &Stem,
                                const std::string &Bytes) {
  const int Lock =
      open((Stem + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
  flock(Lock, LOCK_EX);
  std::optional<abi::ModuleTable> Table = readTable(Stem);
  if (const std::string Saved = Table ? "" : writeTemporary(Stem, Bytes);
      !Saved.empty()) {
    runHidden({Job.Tool, abi::CompileCommand, Saved});
    unlink(Saved.c_str());
    Table = readTable(Stem);
  }
  close(Lock);
  return Table.value_or(
      abi::ModuleTable{.Obstacle = "its variants could not be compiled into " +
                                   std::string(Job.TablesFolder)});
}

const abi::ModuleTable &tableOf(const std::string &Stem,
                                const std::string &Bytes) {
  // These are never destroyed, since the program's own destructors may still
  // call the driver.
  static auto &Lock = *new std::mutex;
  static auto &Tables = *new std::map<std::string, abi::ModuleTable>;
  const std::scoped_lock Held(Lock);
  const auto [Known, IsNew] = Tables.try_emplace(Stem);
  if (IsNew) {
    std::optional<abi::ModuleTable> Cached = readTable(Stem);
    Known->second = Cached ? std::move(*Cached) : compile(Stem, Bytes);
  }
  return Known->second;
}

} // namespace warpheat::driver
