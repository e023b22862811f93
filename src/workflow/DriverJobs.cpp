#include "workflow/DriverJobs.h"

#include "abi/Packed.h"
#include "profile/NvccNames.h"
#include "ptx/Images.h"
#include "support/Cache.h"
#include "support/Heartbeat.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>
#include <set>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RequestsFile = "requests.json";
static constexpr StringLiteral LibraryLink = "libwarpheat-driver.so";
/// Some programs, such as Numba, open the driver by this name.
static constexpr StringLiteral OtherDriverName = "libcuda.so";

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

Error linkBeforeDriver(StringRef Folder, StringRef Library, StringRef Driver) {
  return joinErrors(
      addLink(Folder, abi::RealDriverName, Driver),
      joinErrors(addLink(Folder, LibraryLink, libraryPath(Library)),
                 addLink(Folder, OtherDriverName, libraryPath(Library))));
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

Expected<DriverJob> DriverJob::cached(const TableRequests &Requests) {
  Expected<std::string> Driver = findRealDriver();
  Expected<std::string> Folder =
      Driver ? cacheFolder(keyOfThisBuild(printRequests(Requests) + *Driver))
             : Driver.takeError();
  if (!Folder)
    return Folder.takeError();
  const DriverJob Job = {*Folder, abi::DriverMode::Apply, Requests};
  // A cache cleaner may have removed any file of the folder.
  if (all_of(ArrayRef<StringRef>{abi::RealDriverName, LibraryLink,
                                 OtherDriverName, RequestsFile},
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
  prependToPath(Variables, "LD_LIBRARY_PATH", Folder);
}

void preloadBeforeDriver(StringRef Folder, Environment &Variables) {
  addLibraryFolder(Variables, Folder);
  // LD_PRELOAD cannot hold a space, but the search path can.
  addPreload(Variables, Folder.contains(' ') ? LibraryLink.str()
                                             : joinPath(Folder, LibraryLink));
}

/// Has the run record the PTX of what it compiles (abi/CodeRecords.h). A kernel
/// from a framework's usual cache has no record, so the frameworks get caches
/// that last as long as the records.
static void addRecords(RunSettings &Settings) {
  const std::string Name = keyOfThisBuild("records");
  Settings.Job.RecordsFolder = expectedToOptional(cacheFolder(Name));
  // A framework fails if it cannot write in its cache.
  const std::optional<std::string> Folder =
      expectedToOptional(makeCacheFolder(Name));
  if (!Folder)
    return;
  Settings.Variables["CUPY_CACHE_DIR"] = joinPath(*Folder, "cupy");
  Settings.Variables["NUMBA_CACHE_DIR"] = joinPath(*Folder, "numba");
}

void DriverJob::addTo(RunSettings &Settings) const {
  addRecords(Settings);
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

RunJob inheritedRunJob() {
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
