#include "workflow/DriverJobs.h"

#include "abi/Packed.h"
#include "profile/NvccNames.h"
#include "ptx/Images.h"
#include "support/Heartbeat.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <dlfcn.h>
#include <link.h>
#include <set>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RequestsFile = "requests.json";
static constexpr StringLiteral LibraryLink = "libwarpheat-driver.so";
static constexpr char CacheVariable[] = "WARPHEAT_CACHE";

codegen::TableRequest requestFor(const Profile &Contents, StringRef Target,
                                 VariantSet Set) {
  codegen::TableRequest Request = {.Proposals =
                                       variantsToBuild(Contents, Target, Set)};
  if (const std::optional<Tuning> &Tuned = Contents.find(Target)->second.Tuned)
    for (const KernelResult &Kernel : Tuned->Kernels)
      if (!Kernel.Fingerprints.empty())
        Request.Fingerprints[Kernel.Name] = Kernel.Fingerprints;
  return Request;
}

TableRequests requestsFor(const Profile &Contents, VariantSet Set) {
  TableRequests Requests;
  for (const StringRef Target : make_first_range(Contents))
    if (StringRef Number = Target; Number.consume_front("sm_"))
      if (codegen::TableRequest Request = requestFor(Contents, Target, Set);
          !Request.Proposals.empty())
        Requests.emplace(Number.take_while(isDigit), std::move(Request));
  return Requests;
}

/// The driver library may be preloaded into this process too, so the real
/// driver is first looked for under the name that the library gives it.
Expected<std::string> findRealDriver() {
  void *Driver = dlopen(abi::RealDriverName, RTLD_LAZY | RTLD_NOLOAD);
  if (!Driver)
    Driver = dlopen("libcuda.so.1", RTLD_LAZY);
  link_map *Loaded = nullptr;
  SmallString<128> Path;
  if (!Driver ||
      dlinfo(Driver, RTLD_DI_LINKMAP, static_cast<void *>(&Loaded)) != 0 ||
      sys::fs::real_path(Loaded->l_name, Path))
    return failure("NVIDIA's driver (libcuda.so.1) is not installed");
  return std::string(Path);
}

static Error addLink(StringRef Folder, StringRef Name, StringRef To) {
  const std::string Path = joinPath(Folder, Name);
  const std::error_code Cause = sys::fs::create_link(To, Path);
  return Cause && Cause != std::errc::file_exists ? createFileError(Path, Cause)
                                                  : Error::success();
}

Error linkBeforeDriver(StringRef Folder, StringRef Library, StringRef Driver) {
  return joinErrors(addLink(Folder, abi::RealDriverName, Driver),
                    addLink(Folder, LibraryLink, libraryPath(Library)));
}

static std::string printRequests(const TableRequests &Requests) {
  return formatv("{0}", asJson(Requests));
}

Error DriverJob::prepareFolder() const {
  Expected<std::string> Driver = findRealDriver();
  if (!Driver)
    return Driver.takeError();
  if (Error Failure = makeFolder(Folder))
    return Failure;
  return joinErrors(
      linkBeforeDriver(Folder, "driver.so", *Driver),
      writeFile(joinPath(Folder, RequestsFile), printRequests(Requests)));
}

static Expected<std::string> cacheFolder() {
  if (const char *Value = std::getenv(CacheVariable); Value && *Value)
    return absolutePath(Value);
  SmallString<128> Path;
  if (!sys::path::cache_directory(Path))
    return failure("there is no folder for a cache; set {0}", CacheVariable);
  return joinPath(Path, "warpheat");
}

Expected<DriverJob> DriverJob::cached(const TableRequests &Requests) {
  std::string Cache;
  std::string Driver;
  if (Error Failure = joinErrors(cacheFolder().moveInto(Cache),
                                 findRealDriver().moveInto(Driver)))
    return Failure;
  // Another build of Warpheat makes other variants, and other tables.
  const std::string Key = formatv(
      "{0} {1} {2} {3}", printRequests(Requests), Driver, warpheatPath(),
      modificationTime(warpheatPath()).time_since_epoch().count());
  const DriverJob Job = {
      joinPath(Cache, utohexstr(xxh3_64bits(Key), /*LowerCase=*/true)),
      abi::DriverMode::Apply, Requests};
  // A cache cleaner may have removed any file of the folder.
  if (all_of(
          ArrayRef<StringRef>{abi::RealDriverName, LibraryLink, RequestsFile},
          [&](StringRef Name) {
            return sys::fs::exists(joinPath(Job.Folder, Name));
          }))
    return Job;
  if (Error Failure = Job.prepareFolder())
    return failure("{0}; set {1} to a folder that you can write",
                   toString(std::move(Failure)), CacheVariable);
  return Job;
}

void addLibraryFolder(Environment &Variables, StringRef Folder) {
  constexpr char PathVariable[] = "LD_LIBRARY_PATH";
  const char *Inherited = std::getenv(PathVariable);
  std::string &Path =
      Variables.try_emplace(PathVariable, Inherited ? Inherited : "")
          .first->second;
  Path = Path.empty() ? Folder.str() : (Folder + ":" + Path).str();
}

void preloadBeforeDriver(StringRef Folder, Environment &Variables) {
  if (!Folder.contains(' '))
    return addPreload(Variables, joinPath(Folder, LibraryLink));
  // LD_PRELOAD cannot hold a space, but the search path can.
  addLibraryFolder(Variables, Folder);
  addPreload(Variables, LibraryLink);
}

void DriverJob::addTo(RunSettings &Settings) const {
  std::set<std::string> Kernels;
  for (const codegen::TableRequest &Request : make_second_range(Requests)) {
    Kernels.insert(Request.Recorded.begin(), Request.Recorded.end());
    for (const std::string &Name : make_first_range(Request.Proposals))
      Kernels.insert(Name);
  }
  Settings.Job.Driver = Mode;
  Settings.Job.TablesFolder = Folder;
  Settings.Job.Tool = warpheatPath();
  Settings.Job.Kernels.assign(Kernels.begin(), Kernels.end());
  preloadBeforeDriver(Folder, Settings.Variables);
}

/// Returns the job of the run that this process is part of, or an empty one.
static RunJob inheritedRunJob() {
  RunJob Job;
  if (const char *Path = std::getenv(abi::RunJobVariable))
    consumeError(readJobFile(Path, Job));
  return Job;
}

Expected<Environment> DriverJob::variables() const {
  RunSettings Settings;
  addTo(Settings);
  Expected<std::string> Path = writeJobFile(Folder, Settings.Job);
  if (!Path)
    return Path.takeError();
  // The job above suits any command, so even a read-only cache has its file. A
  // command that is timed, or names toolkits, needs a more specific job, which
  // is written if the cache allows.
  RunSettings Specific = {inheritedRunJob()};
  addTo(Specific);
  Specific.Job.Toolkits = namedToolkits();
  Settings.Variables[abi::RunJobVariable] =
      expectedToOptional(
          writeJobFile(Specific.Job.TimesFolder.value_or(Folder), Specific.Job))
          .value_or(*Path);
  return Settings.Variables;
}

unsigned architectureOf(StringRef Path) {
  unsigned Number = 0;
  to_integer(sys::path::stem(Path).rsplit('-').second, Number, 10);
  return Number;
}

Expected<ptx::Module> ptxInImage(StringRef Path, StringRef Image) {
  Expected<std::string> Text = ptx::findPtx(Image, architectureOf(Path));
  if (!Text)
    return Text.takeError();
  return ptx::Module::parse(*Text);
}

Error writeTable(StringRef Folder, StringRef ImagePath,
                 const abi::ModuleTable &Table) {
  return writeFile(
      joinPath(Folder, sys::path::stem(ImagePath) + abi::TableSuffix),
      abi::pack(Table));
}

static Expected<abi::ModuleTable> compileTable(StringRef ImagePath,
                                               const TableRequests &Requests) {
  const unsigned Architecture = architectureOf(ImagePath);
  const auto Request = Requests.find(utostr(Architecture));
  if (Request == Requests.end())
    return abi::ModuleTable{
        .Obstacle = formatv("the profile has no variants for sm_{0}; run "
                            "`warpheat optimize` on this GPU",
                            Architecture)};
  Expected<std::string> Image = readFile(ImagePath);
  if (!Image)
    return Image.takeError();
  Expected<ptx::Module> Ptx = ptxInImage(ImagePath, *Image);
  if (!Ptx)
    return abi::ModuleTable{.Obstacle = toString(Ptx.takeError())};

  std::vector<codegen::LoadedKernel> Kernels;
  for (const ptx::Symbol *Kernel : Ptx->kernels())
    if (const std::string Name = stableName(Kernel->Name);
        Request->second.Proposals.contains(Name) ||
        is_contained(Request->second.Recorded, Name))
      Kernels.push_back({&*Ptx, Kernel});
  const Heartbeat Alive("compiling variants");
  Expected<std::vector<codegen::CompiledKernel>> Compiled =
      codegen::SideCompiler(Architecture).compile(Kernels, Request->second);
  if (!Compiled)
    return Compiled.takeError();
  abi::ModuleTable Table;
  for (codegen::CompiledKernel &Kernel : *Compiled)
    Table.Kernels.push_back(std::move(Kernel.Entry));
  return Table;
}

Error compileModule(StringRef ImagePath) {
  namedToolkits() = inheritedRunJob().Toolkits;
  const StringRef Folder = sys::path::parent_path(ImagePath);
  Expected<TableRequests> Requests =
      readJson<TableRequests>(joinPath(Folder, RequestsFile));
  if (!Requests)
    return Requests.takeError();
  Expected<abi::ModuleTable> Table = compileTable(ImagePath, *Requests);
  return Table ? writeTable(Folder, ImagePath, *Table) : Table.takeError();
}

} // namespace warpheat
