#include "cli/LoadedProgram.h"

#include "profile/NvccNames.h"
#include "support/Messages.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// A smaller share of the kernels' time is not worth a line.
static constexpr double LeastShareToName = 0.01;

Error LoadedProgram::makeSurvey() {
  return writeJob(folderOf(SurveyBuild), abi::Purpose::Survey, {});
}

Error LoadedProgram::readSurvey(const KernelTimes &Times) {
  Plain = Times;
  const std::string Variables =
      expectedToOptional(
          readFile(joinPath(folderOf(SurveyBuild), abi::VariablesFile)))
          .value_or("");
  for (const StringRef Name : split(Variables, '\n'))
    Exposed.emplace_back(Name);
  Expected<std::vector<std::string>> Lists =
      findFiles(folderOf(SurveyBuild), "-" + Architecture + abi::KernelsSuffix);
  if (!Lists)
    return Lists.takeError();
  for (const StringRef Path : *Lists) {
    Expected<std::string> Lines = readFile(Path);
    if (!Lines)
      return Lines.takeError();
    for (const StringRef Line : split(*Lines, '\n')) {
      const auto [Symbol, Origin] = Line.split('\t');
      if (!Times.contains(stableName(Symbol)))
        continue;
      UsedModule &Own = Used[(Path.rsplit('.').first + abi::ImageSuffix).str()];
      Own.Origin = Origin;
      Own.Kernels.insert(stableName(Symbol));
    }
  }
  return Error::success();
}

std::vector<std::string> LoadedProgram::imagesWith(
    function_ref<bool(const std::string &)> IsWanted) const {
  std::vector<std::string> Paths;
  for (const auto &[Path, Own] : Used)
    if (any_of(Own.Kernels, IsWanted))
      Paths.push_back(Path);
  return Paths;
}

void LoadedProgram::sayWhatIsOutOfReach(
    ArrayRef<std::string> Images,
    ArrayRef<codegen::CompiledTable> Tables) const {
  std::map<std::string, std::string> WhyNot;
  for (const std::string &Kernel : make_first_range(Plain))
    WhyNot[Kernel] = "in NVIDIA's libraries, or loaded without a call that "
                     "Warpheat sees";
  for (const auto &[Path, Made] : zip_equal(Images, Tables))
    for (const std::string &Kernel : Used.at(Path).Kernels)
      WhyNot[Kernel] =
          Made.Table.Obstacle.empty()
              ? ""
              : "in " + Used.at(Path).Origin + ": " + Made.Table.Obstacle;

  double Total = 0;
  std::map<std::string, std::pair<double, size_t>> ByReason;
  for (const auto &[Kernel, Time] : Plain) {
    Total += static_cast<double>(Time.Nanoseconds);
    auto &[Nanoseconds, Count] = ByReason[WhyNot[Kernel]];
    Nanoseconds += static_cast<double>(Time.Nanoseconds);
    ++Count;
  }
  for (const auto &[Reason, Sum] : ByReason)
    if (!Reason.empty() && Sum.first >= LeastShareToName * Total)
      say("      cannot tune {0} with {1:P0} of the time, {2}",
          counted(Sum.second, "kernel"), Sum.first / Total, Reason);
}

static BuiltKernels kernelsOf(ArrayRef<codegen::CompiledTable> Tables) {
  BuiltKernels All;
  for (const codegen::CompiledTable &Made : Tables)
    addKernels(All, Made.Kernels);
  return All;
}

Expected<BuiltKernels> LoadedProgram::makeRecording(StringRef Build) {
  // Even a kernel that takes no time may fill the device heap, or wait.
  TableOrders Orders;
  append_range(Orders[Architecture].Recorded, make_first_range(Plain));
  if (Error Failure = writeJob(folderOf(Build), abi::Purpose::Study, Orders))
    return Failure;
  const auto Images = imagesWith([](const std::string &) { return true; });
  auto Tables = addTables(folderOf(Build), Orders, Images);
  if (!Tables)
    return Tables.takeError();
  sayWhatIsOutOfReach(Images, *Tables);
  return kernelsOf(*Tables);
}

Expected<BuiltKernels> LoadedProgram::makeWithProfile(StringRef Build,
                                                      const Profile &Contents,
                                                      VariantSet Which) {
  TableOrders Orders = ordersFor(Contents, Which);
  Orders[Architecture].Exposed = Exposed;
  // A build may be made again, with other variants.
  std::ignore = sys::fs::remove_directories(folderOf(Build));
  if (Error Failure =
          writeJob(folderOf(Build),
                   Which == VariantSet::Chosen ? abi::Purpose::Apply
                                               : abi::Purpose::Study,
                   Orders))
    return Failure;
  NotYetRun.insert(Build.str());
  const Candidates &Wanted = Orders[Architecture].Wanted;
  auto Tables = addTables(folderOf(Build), Orders,
                          imagesWith([&](const std::string &Kernel) {
                            return Wanted.contains(Kernel);
                          }));
  if (!Tables)
    return Tables.takeError();
  return kernelsOf(*Tables);
}

Error LoadedProgram::run(StringRef Build, Environment Variables) {
  if (Build != PlainBuild)
    useJob(folderOf(Build), Variables);
  Error Failure = runBuild(Build, [&] { return Commands.run(Variables); });
  // The library may have had trouble with that build's variants.
  if (NotYetRun.erase(Build.str()))
    relayMessages(Commands.errors());
  return Failure;
}

void LoadedProgram::cache(StringRef Build, const Profile &Contents) const {
  const auto Job =
      expectedToOptional(cachedJob(ordersFor(Contents, VariantSet::Chosen)));
  const auto Tables =
      expectedToOptional(findFiles(folderOf(Build), abi::TableSuffix));
  if (Job && Tables)
    for (const std::string &Path : *Tables)
      consumeError(copyFile(Path, joinPath(*Job, sys::path::filename(Path))));
}

} // namespace warpheat
