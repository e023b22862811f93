#include "build/BuildJob.h"
#include "cli/Manuals.h"
#include "support/Messages.h"
#include "support/Signals.h"
#include "workflow/Cover.h"
#include "workflow/Doctor.h"
#include "workflow/DriverJobs.h"
#include "workflow/Optimize.h"
#include "workflow/ProfileCommands.h"
#include "workflow/Run.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <CLI/CLI.hpp>

using namespace llvm;
using namespace warpheat;

namespace {

enum ExitStatus : uint8_t {
  Success = 0,
  Failed = 1,
  WrongUsage = 2,
  /// As from a shell.
  CannotStart = 127
};

struct Arguments {
  LaunchOptions Launch;
  std::string DeviceName;
  BuildCommand Build;
  Workload::Options Commands;
  OptimizeOptions Optimize;
  bool InsistsOnVariants = false;
  CoverOptions Cover;
  std::vector<std::string> Include;
  std::vector<std::string> Exclude;
  std::vector<std::string> Inputs;
  std::string Program;
  std::string Target;
  std::string Output;
  std::string ProfileFolder;
  bool SkipBad = false;
  bool Json = false;
  std::string Compiler = defaultCompiler();
};

} // namespace

static int report(Error Failure, ExitStatus Status = Failed) {
  if (!Failure)
    return Success;
  handleAllErrors(std::move(Failure), [](const ErrorInfoBase &Info) {
    say("{0}", Info.message());
  });
  return Status;
}

static void addDeviceOption(CLI::App &App, Arguments &Given) {
  App.add_option("--device", Given.DeviceName,
                 "Where the program's kernels run; as WARPHEAT_DEVICE")
      ->check(CLI::IsMember({"gpu", "cpu"}));
}

static void addDivergenceOption(CLI::App &App, Arguments &Given) {
  App.add_flag("--divergence", Given.Launch.Divergence,
               "Count how often the lanes of a warp disagree at each branch");
}

/// A command that builds and runs the user's program.
static CLI::App *addWorkflow(CLI::App &App, Arguments &Given, const char *Name,
                             const char *Description) {
  CLI::App *Workflow = App.add_subcommand(Name, Description);
  Workflow->footer(
      "Without --build, the command that builds the program comes last:\n"
      "  -- COMPILER ARGS...");
  CLI::Option *Build = Workflow->add_option(
      "--build", Given.Build.Shell,
      "Shell command that builds the project, such as make");
  Workflow
      ->add_option("--clean", Given.Build.Clean,
                   "Shell command after which --build compiles everything; "
                   "not needed for make, ninja or cmake --build")
      ->needs(Build);
  Workflow
      ->add_option(
          "--run", Given.Commands.Runs,
          "Shell command that runs the program and exits with 0; repeats")
      ->required()
      ->allow_extra_args(false);
  addDeviceOption(*Workflow, Given);
  addDivergenceOption(*Workflow, Given);
  return Workflow;
}

static Error readDevice(Arguments &Given) {
  const std::string Name =
      Given.DeviceName.empty()
          ? sys::Process::GetEnv(DeviceVariable).value_or("")
          : Given.DeviceName;
  const auto *Known = find(DeviceNames, Name);
  if (Known == std::end(DeviceNames))
    return failure("{0} is '{1}'; set it to gpu or cpu", DeviceVariable, Name);
  Given.Build.RunsOn = static_cast<Device>(Known - DeviceNames);
  Given.Launch.OnCpu = Given.Build.onCpu();
  return Error::success();
}

static void describeCover(CLI::App &Cover, Arguments &Given) {
  CoverOptions &Options = Given.Cover;
  Cover.add_option("--html", Options.HtmlFolder, "Write pages to this folder");
  Cover.add_option("--lcov", Options.Lcov, "Write an lcov file");
  Cover.add_option("--cobertura", Options.Cobertura, "Write Cobertura XML");
  Cover.add_option("--json", Options.Json, "Write every count, as JSON");
  Cover.add_flag("--mcdc", Options.Mcdc, "Measure MC/DC too");
  Cover.add_flag("--device-only", Options.DeviceOnly,
                 "Leave host code as it is, and out of the report");
  Cover
      .add_option("--include", Given.Include,
                  "Report only files and folders that match a glob; repeats")
      ->allow_extra_args(false);
  Cover
      .add_option("--exclude", Given.Exclude,
                  "Leave out files and folders that match a glob; repeats")
      ->allow_extra_args(false);
  for (const Measure Each : {Lines, Branches, Functions})
    Cover
        .add_option("--fail-under-" + MeasureNames[Each].lower(),
                    Options.Least[Each],
                    "Exit with 1 if a smaller percentage ran")
        ->check(CLI::Range(0.0, 100.0));
}

static void describeCommands(CLI::App &App, Arguments &Given) {
  App.set_version_flag("--version", "warpheat " WARPHEAT_VERSION
                                    ", for LLVM " LLVM_VERSION_STRING);
  App.footer(
      "To compile, put warpheat before the compiler; Clang's profile flags "
      "then work for device code:\n"
      "  warpheat [OPTIONS] clang++ -fprofile-generate ARGS...");
  App.add_option_function<std::string>(
         "--counter-update",
         [&Given](const std::string &Name) {
           Given.Launch.OnlyLaunchFacts = Name == "none";
           if (!Given.Launch.OnlyLaunchFacts)
             Given.Launch.Update = static_cast<CounterUpdate>(
                 find(CounterUpdateNames, Name) - CounterUpdateNames);
         },
         "How device code updates counters; the atomics are slow references, "
         "and none records only launch facts")
      ->check(CLI::IsMember(
          {"registers", "warp-atomics", "thread-atomics", "none"}));
  addDeviceOption(App, Given);
  addDivergenceOption(App, Given);
  CLI::Option *Heat = App.add_flag(
      "--heat,!--no-heat", Given.Launch.Heat,
      "Count by source line too, for `report`; the default with --divergence");
  App.final_callback([&Given, Heat] {
    Given.Launch.Heat |= Given.Launch.Divergence && Heat->count() == 0;
    if ((Given.Launch.Heat || Given.Launch.Divergence) &&
        Given.Launch.Update == CounterUpdate::ThreadAtomics)
      throw CLI::ValidationError(
          "--heat and --divergence do not go with thread-atomics");
  });
  // The build writes these for the installation.
  App.add_flag_callback("--man-page",
                        [&App] {
                          printManPage(outs(), App);
                          throw CLI::Success();
                        })
      ->group("");
  App.add_flag_callback("--completion",
                        [&App] {
                          printCompletion(outs(), App);
                          throw CLI::Success();
                        })
      ->group("");
  App.require_subcommand(0, 1);

  CLI::App *Optimize = addWorkflow(
      App, Given, "optimize",
      "Train a program, and keep the profiled build if it is faster");
  Optimize->footer(Optimize->get_footer() +
                   "\nWith neither, a built CUDA program is tuned as it is, "
                   "for `warpheat run`.");
  Optimize->add_option("--check", Given.Commands.Check,
                       "Shell command that checks the result of each run");
  Optimize->add_flag("--compare-output", Given.Commands.CompareOutput,
                     "Demand the plain build's standard output");
  CLI::Option *Variants = Optimize->add_flag(
      "--variants", Given.InsistsOnVariants,
      "Tune guarded variants of each kernel; the default on a GPU");
  CLI::Option *NoVariants =
      Optimize
          ->add_flag("--no-variants", Given.Optimize.WeightsOnly,
                     "Try only branch weights, for the whole program")
          ->excludes(Variants);
  Optimize
      ->add_option("--budget", Given.Optimize.BudgetSeconds,
                   "Try fewer candidates, so as to finish in this many seconds")
      ->check(CLI::PositiveNumber)
      ->excludes(NoVariants);
  Optimize->add_option(
      "-o,--output", Given.Optimize.ProfileFolder,
      "The profile to write; PROGRAM.heat, build.heat or run.heat by default");

  CLI::App *Run = App.add_subcommand(
      "run", "Run a built CUDA program with a profile's variants");
  Run->add_option("PROFILE", Given.ProfileFolder, "From optimize")->required();
  Run->footer("The command comes last:\n  -- PROGRAM ARGS...");
  describeCover(
      *addWorkflow(
          App, Given, "cover",
          "Show which lines a program runs, on the device and the host"),
      Given);

  CLI::App *Extract = App.add_subcommand(
      "extract", "Write a program's device coverage mappings, for llvm-cov");
  Extract
      ->add_option("PROGRAM", Given.Program, "An executable, library or object")
      ->required();
  Extract->add_option("-o,--output", Given.Output, "The file to write")
      ->required();
  Extract->add_option("--target", Given.Target,
                      "Such as sm_90; needed if it was built for several");

  CLI::App *Merge = App.add_subcommand("merge", "Add up counts into a profile");
  Merge
      ->add_option("PATH", Given.Inputs,
                   "Raw files, folders of them, or profiles")
      ->required();
  Merge->add_option("-o,--output", Given.ProfileFolder, "The profile to write")
      ->required();
  Merge->add_flag("--skip-bad", Given.SkipBad,
                  "Name each file that cannot be read, and go on without it");

  CLI::App *Show = App.add_subcommand(
      "show", "Print a profile's hot functions and decisions");
  Show->add_option("PROFILE", Given.ProfileFolder, "From merge or optimize")
      ->required();
  Show->add_flag("--json", Given.Json, "Print everything, as JSON");

  CLI::App *Report = App.add_subcommand(
      "report", "Write pages on a profile's kernels, hot lines and divergence");
  Report->add_option("PROFILE", Given.ProfileFolder, "From merge or optimize")
      ->required();
  Report->add_option("--html", Given.Output, "The folder to write")->required();

  App.add_subcommand("doctor",
                     "Say what works on this machine, and what to mend")
      ->add_option("--compiler", Given.Compiler, "The Clang or nvcc to try")
      ->capture_default_str();
}

/// Takes the compiler command off the end of \p Words, so that no part of it is
/// read as an option of Warpheat's.
static Command takeCompiler(const CLI::App &App, Command &Words) {
  auto First = Words.begin();
  while (First != Words.end() && First->starts_with("-") && *First != "--") {
    const CLI::Option *Known = App.get_option_no_throw(*First++);
    if (Known && Known->get_expected_min() > 0 && First != Words.end())
      ++First;
  }
  if (First != Words.end() &&
      any_of(App.get_subcommands({}),
             [&](const CLI::App *Sub) { return Sub->check_name(*First); }))
    First = is_contained({"optimize", "cover", "run"}, StringRef(*First))
                ? find(Words, "--")
                : Words.end();

  Command Compiler(First != Words.end() && *First == "--" ? First + 1 : First,
                   Words.end());
  Words.erase(First, Words.end());
  return Compiler;
}

static int runWorkflow(StringRef Name, const Arguments &Given,
                       const Command &Compiler) {
  Subject Chosen = {Given.Build, Given.Commands};
  Chosen.Build.Compiler = Compiler;
  Chosen.Build.Divergence = Given.Launch.Divergence;
  if (Compiler.empty())
    Chosen.Build.Program = "what `" + Given.Build.Shell + "` made";
  else if (Error Failure =
               outputOf(Compiler, Name).moveInto(Chosen.Build.Program))
    return report(std::move(Failure), WrongUsage);
  if (Name == "cover") {
    Expected<PathFilter> Wanted =
        PathFilter::create(Given.Include, Given.Exclude);
    return Wanted ? report(cover(Chosen, Given.Cover, *Wanted))
                  : report(Wanted.takeError(), WrongUsage);
  }
  OptimizeOptions Options = Given.Optimize;
  if (Given.InsistsOnVariants && Chosen.Build.onCpu())
    return report(failure("variants are chosen by timing them, which the CPU "
                          "device cannot do; remove --variants, or use a GPU"),
                  WrongUsage);
  if (Options.ProfileFolder.empty())
    Options.ProfileFolder =
        (Compiler.empty() ? "build" : Chosen.Build.Program) + ".heat";
  return report(optimize(Chosen, Options));
}

static int optimizeWithoutBuild(const Arguments &Given) {
  OptimizeOptions Options = Given.Optimize;
  if (Options.WeightsOnly || Given.Launch.Divergence || Given.Build.onCpu())
    return report(
        failure("--no-variants, --divergence and the CPU device need "
                "a build; give --build, or a compiler command after --"),
        WrongUsage);
  if (Options.ProfileFolder.empty())
    Options.ProfileFolder = "run.heat";
  return report(optimize({{}, Given.Commands}, Options));
}

static int runCommand(const Arguments &Given, const Command &Words) {
  if (Words.empty())
    return report(failure("the command is missing; it comes after --, as in "
                          "`warpheat run app.heat -- ./app`"),
                  WrongUsage);
  return report(runWithProfile(Given.ProfileFolder, Words), CannotStart);
}

static int dispatch(Command Words) {
  // Only the library in front of the driver gives this command.
  if (Words.size() == 2 && Words[0] == abi::CompileCommand)
    return report(compileModule(Words[1]));
  CLI::App App("Profile-guided optimization and coverage for GPU code",
               "warpheat");
  Arguments Given;
  describeCommands(App, Given);
  const Command Compiler = takeCompiler(App, Words);
  try {
    App.parse(Command(Words.rbegin(), Words.rend()));
  } catch (const CLI::ParseError &Wrong) {
    return App.exit(Wrong) == 0 ? Success : WrongUsage;
  }

  if (App.got_subcommand("merge"))
    return report(
        mergeIntoProfile(Given.Inputs, Given.ProfileFolder, Given.SkipBad));
  if (App.got_subcommand("show"))
    return report(showProfile(Given.ProfileFolder, Given.Json));
  if (App.got_subcommand("report"))
    return report(reportProfile(Given.ProfileFolder, Given.Output));
  if (App.got_subcommand("extract"))
    return report(extractMappings(Given.Program, Given.Target, Given.Output));
  if (App.got_subcommand("run"))
    return runCommand(Given, Compiler);
  deferSignals();
  if (App.got_subcommand("doctor"))
    return report(doctor(Given.Compiler));
  if (Error Failure = readDevice(Given))
    return report(std::move(Failure), WrongUsage);
  if (!Given.Build.Shell.empty())
    return Compiler.empty()
               ? runWorkflow(App.get_subcommands().front()->get_name(), Given,
                             {})
               : report(failure("give --build or a compiler command, not both"),
                        WrongUsage);
  if (Compiler.empty() && App.got_subcommand("optimize"))
    return optimizeWithoutBuild(Given);
  if (Compiler.empty() || Compiler.front().empty()) {
    errs() << App.help() << "\nwarpheat: the compiler command is missing\n";
    return WrongUsage;
  }
  if (!sys::findProgramByName(Compiler.front()))
    return report(
        failure("{0} is neither a command nor a compiler in PATH; see "
                "`warpheat --help`",
                Compiler.front()),
        WrongUsage);
  if (!App.get_subcommands().empty())
    return runWorkflow(App.get_subcommands().front()->get_name(), Given,
                       Compiler);
  Given.Launch.Variants = variantSetOfUser();
  Expected<int> Status = launchInAnyBuild(Compiler, Given.Launch);
  // A compiler dies of a signal, and make and shells look for that.
  raiseDeferredSignal();
  return Status ? *Status : report(Status.takeError());
}

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only on our misuse.
int main(int Count, char **Words) {
  int Status = dispatch(Command(Words + 1, Words + Count));
  outs().flush();
  // A reader such as `head` has seen all that it wanted.
  if (const std::error_code Cause = outs().error();
      Cause && Cause != std::errc::broken_pipe)
    Status = report(failure("cannot write the output: {0}", Cause.message()));
  outs().clear_error();
  errs().clear_error();
  return Status;
}
