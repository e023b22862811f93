#include "cli/DriverJobs.h"

#include "abi/Packed.h"
#include "support/Heartbeat.h"
#include "support/Messages.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <dlfcn.h>
#include <link.h>
#include <set>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral OrdersFile = "orders.json";
static constexpr StringLiteral LibraryLink = "libwarpheat-driver.so";
static constexpr char CacheVariable[] = "WARPHEAT_CACHE";

TableOrders ordersFor(const Profile &Contents, VariantSet Which) {
  TableOrders Orders;
  for (const auto &[Target, Part] : Contents) {
    StringRef Number = Target;
    if (!Number.consume_front("sm_"))
      continue;
    codegen::TableOrder Order = {.Wanted =
                                     wantedVariants(Contents, Target, Which)};
    if (Part.Tuned)
      for (const KernelResult &Kernel : Part.Tuned->Kernels)
        if (!Kernel.Fingerprints.empty())
          Order.Fingerprints[Kernel.Name] = Kernel.Fingerprints;
    if (!Order.Wanted.empty())
      Orders.emplace(Number.take_while(isDigit), std::move(Order));
  }
  return Orders;
}

/// This process may itself run with the library in front of the driver.
static Expected<std::string> findRealDriver() {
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

static std::string printOrders(const TableOrders &Orders) {
  return formatv("{0}", asJson(Orders));
}

Error writeJob(StringRef Folder, abi::Purpose For, const TableOrders &Orders) {
  std::set<std::string> Kernels;
  for (const codegen::TableOrder &Order : make_second_range(Orders)) {
    Kernels.insert(Order.Recorded.begin(), Order.Recorded.end());
    for (const std::string &Name : make_first_range(Order.Wanted))
      Kernels.insert(Name);
  }
  Expected<std::string> Driver = findRealDriver();
  if (!Driver)
    return Driver.takeError();
  if (Error Failure = makeFolder(Folder))
    return Failure;
  if (Error Failure = joinErrors(
          joinErrors(addLink(Folder, abi::RealDriverName, *Driver),
                     addLink(Folder, LibraryLink, libraryPath("driver.so"))),
          writeFile(joinPath(Folder, OrdersFile), printOrders(Orders))))
    return Failure;
  // This file comes last, and so shows that the job is whole.
  return writeFile(joinPath(Folder, abi::JobFile),
                   abi::pack(abi::DriverJob{
                       For, warpheatPath(), {Kernels.begin(), Kernels.end()}}));
}

static Expected<std::string> cacheFolder() {
  if (const char *Named = std::getenv(CacheVariable); Named && *Named)
    return absolutePath(Named);
  SmallString<128> Path;
  if (!sys::path::cache_directory(Path))
    return failure("there is no folder for a cache; set {0}", CacheVariable);
  return joinPath(Path, "warpheat");
}

Expected<std::string> cachedJob(const TableOrders &Orders) {
  std::string Cache;
  std::string Driver;
  if (Error Failure = joinErrors(cacheFolder().moveInto(Cache),
                                 findRealDriver().moveInto(Driver)))
    return Failure;
  // Another build of Warpheat makes other variants, and other tables.
  const std::string Key =
      formatv("{0} {1} {2} {3}", printOrders(Orders), Driver, warpheatPath(),
              changeTime(warpheatPath()).time_since_epoch().count());
  const std::string Folder =
      joinPath(Cache, utohexstr(xxh3_64bits(Key), /*LowerCase=*/true));
  const std::optional<std::string> Job =
      expectedToOptional(readFile(joinPath(Folder, abi::JobFile)));
  // A cleaner of old files may have taken any part of it.
  if (Job && abi::unpack<abi::DriverJob>(*Job) &&
      all_of(ArrayRef<StringRef>{abi::RealDriverName, LibraryLink, OrdersFile},
             [&](StringRef Name) {
               return sys::fs::exists(joinPath(Folder, Name));
             }))
    return Folder;
  if (Error Failure = writeJob(Folder, abi::Purpose::Apply, Orders))
    return failure("{0}; set {1} to a folder that you can write",
                   toString(std::move(Failure)), CacheVariable);
  return Folder;
}

void useJob(StringRef Folder, Environment &Variables) {
  Variables[abi::DriverJobVariable] = Folder;
  if (!Folder.contains(' '))
    return addPreload(Variables, joinPath(Folder, LibraryLink));
  // LD_PRELOAD cannot hold a space, but the search path can.
  constexpr char PathVariable[] = "LD_LIBRARY_PATH";
  const char *Own = std::getenv(PathVariable);
  Variables[PathVariable] =
      Own && *Own ? (Folder + ":" + Own).str() : Folder.str();
  addPreload(Variables, LibraryLink);
}

/// The name of a module's file says which GPU it is for.
static StringRef architectureOf(StringRef Path) {
  return sys::path::stem(Path).rsplit('-').second;
}

/// All of \p ImagePaths are for one GPU.
static Expected<std::vector<codegen::CompiledTable>>
compileFor(StringRef Architecture, const TableOrders &Orders,
           ArrayRef<std::string> ImagePaths) {
  unsigned Number = 0;
  const auto Order = Orders.find(Architecture.str());
  if (Order == Orders.end() || !to_integer(Architecture, Number, 10))
    return std::vector(
        ImagePaths.size(),
        codegen::CompiledTable{
            {.Obstacle = formatv("the profile has no variants for sm_{0}; run "
                                 "`warpheat optimize` on this GPU",
                                 Architecture)},
            {}});
  std::vector<std::string> Images;
  for (const std::string &Path : ImagePaths)
    if (Error Failure = readFile(Path).moveInto(Images.emplace_back()))
      return Failure;
  const Heartbeat Alive("compiling variants");
  return codegen::compileTables(Images, Number, Order->second);
}

Expected<std::vector<codegen::CompiledTable>>
addTables(StringRef Folder, const TableOrders &Orders,
          ArrayRef<std::string> ImagePaths) {
  if (ImagePaths.empty())
    return std::vector<codegen::CompiledTable>();
  Expected<std::vector<codegen::CompiledTable>> Tables =
      compileFor(architectureOf(ImagePaths.front()), Orders, ImagePaths);
  if (Tables)
    for (const auto &[Path, Made] : zip_equal(ImagePaths, *Tables))
      if (Error Failure = writeFile(
              joinPath(Folder, sys::path::stem(Path) + abi::TableSuffix),
              abi::pack(Made.Table)))
        return Failure;
  return Tables;
}

Error compileModule(StringRef ImagePath) {
  const StringRef Folder = sys::path::parent_path(ImagePath);
  Expected<TableOrders> Orders =
      readJson<TableOrders>(joinPath(Folder, OrdersFile));
  return Orders ? addTables(Folder, *Orders, ImagePath.str()).takeError()
                : Orders.takeError();
}

} // namespace warpheat
