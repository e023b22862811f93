#include "workflow/LoadedProgram.h"

#include "profile/NvccNames.h"
#include "support/Heartbeat.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

Error LoadedProgram::addJob(StringRef Build, abi::DriverMode Mode,
                            TableRequests Requests) {
  DriverJob &Job = Jobs[Build.str()];
  Job = {folderOf(Build), Mode, std::move(Requests)};
  return Job.prepareFolder();
}

Error LoadedProgram::makeSurvey() {
  return addJob(SurveyBuild, abi::DriverMode::Survey, {});
}

Error LoadedProgram::readSurvey(StringRef Target, const KernelTimes &Times) {
  if (Error Failure =
          Survey::read(folderOf(SurveyBuild), Target, Times).moveInto(Surveyed))
    return Failure;
  Compiler = std::make_unique<codegen::SideCompiler>(Surveyed.Architecture);
  return Error::success();
}

Expected<BuiltKernels>
LoadedProgram::makeJob(StringRef Build, abi::DriverMode Mode,
                       const codegen::TableRequest &Request) {
  // A build may be made again, with other variants.
  const std::string Folder = folderOf(Build);
  std::ignore = sys::fs::remove_directories(Folder);
  if (Error Failure =
          addJob(Build, Mode, {{utostr(Surveyed.Architecture), Request}}))
    return Failure;

  std::map<StringRef, abi::ModuleTable> Tables;
  std::vector<codegen::LoadedKernel> Kernels;
  std::vector<abi::ModuleTable *> TableOfKernel;
  for (const Survey::UsedModule &Used : Surveyed.Modules) {
    abi::ModuleTable &Table = Tables[Used.Path];
    Table.Obstacle = Compiled ? "" : Used.Obstacle;
    for (const auto &[Symbol, Kernel] : Used.Kernels)
      if (Kernel && (!Request.Recorded.empty() ||
                     Request.Proposals.contains(stableName(Symbol)))) {
        Kernels.push_back(*Kernel);
        TableOfKernel.push_back(&Table);
      }
  }
  const Heartbeat Alive("compiling variants");
  Expected<std::vector<codegen::CompiledKernel>> Results =
      Compiler->compile(Kernels, Request);
  if (!Results)
    return Results.takeError();

  BuiltKernels Built;
  for (auto [Table, Result] : zip_equal(TableOfKernel, *Results)) {
    addKernels(Built, {{Result.StableName, Result.Built}});
    Table->Kernels.push_back(std::move(Result.Entry));
  }
  for (const auto &[Path, Table] : Tables)
    if (Error Failure = writeTable(Folder, Path, Table))
      return Failure;
  return Built;
}

Expected<BuiltKernels> LoadedProgram::makeRecording(StringRef Build) {
  Surveyed.reportUntunableKernels();
  return makeJob(Build, abi::DriverMode::Tune,
                 {.Recorded = hotKernelsIn(Surveyed.Times)});
}

Expected<BuiltKernels> LoadedProgram::makeWithProfile(StringRef Build,
                                                      const Profile &Contents,
                                                      VariantSet Set) {
  codegen::TableRequest Request =
      requestFor(Contents, deviceTargets(Contents).front(), Set);
  // Side modules must copy the exposed constants. Variants that end up compiled
  // into the program need no copies, so they are timed without them.
  if (!Compiled)
    Request.Exposed = Surveyed.Exposed;
  NotYetRun.insert(Build.str());
  return makeJob(Build,
                 Set == VariantSet::Chosen ? abi::DriverMode::Apply
                                           : abi::DriverMode::Tune,
                 Request);
}

Error LoadedProgram::run(StringRef Build, RunSettings Settings) {
  if (Build != PlainBuild) {
    Jobs.at(Build.str()).addTo(Settings);
    Settings.Job.Toolkits = namedToolkits();
  }
  Error Failure = runBuild(Build, [&] {
    if (Compiled) {
      if (Error InstallFailure = Compiled->install(PlainBuild))
        return InstallFailure;
      if (Error WriteFailure = Compiled->addVariables(Settings.Variables))
        return WriteFailure;
    }
    return Commands.run(Settings);
  });
  // After a build's first run, print the driver library's messages about its
  // variants.
  if (NotYetRun.erase(Build.str()))
    relayMessages(Commands.errors());
  return Failure;
}

void LoadedProgram::cache(StringRef Build, const Profile &Contents) const {
  const auto Job = expectedToOptional(
      DriverJob::cached(requestsFor(Contents, VariantSet::Chosen)));
  const auto Tables =
      expectedToOptional(findFiles(folderOf(Build), abi::TableSuffix));
  // The cache gets the job's file too, in case it is made read-only.
  if (Job && Tables && expectedToOptional(Job->variables()))
    for (const std::string &Path : *Tables)
      consumeError(
          copyFile(Path, joinPath(Job->Folder, sys::path::filename(Path))));
}

} // namespace warpheat
