#include "abi/LoadedModules.h"
#include "build/BuildJob.h"
#include "cli/Manuals.h"
#include "jit/Substitute.h"
#include "support/Messages.h"
#include "support/Signals.h"
#include "support/Toolkits.h"
#include "workflow/Cover.h"
#include "workflow/CoveredRun.h"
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
  /// A shell uses the same status for a command that it cannot find.
  CannotStart = 127
};

struct Arguments {
  LaunchOptions Launch;
  std::string DeviceName;
  BuildCommand Build;
  Workload::Options Commands;
  OptimizeOptions Optimize;
  bool RequiresVariants = false;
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

static void addDeviceOption(CLI::App &App, Arguments &Args) {
  App.add_option(
         "--device", Args.DeviceName,
         "Run kernels on a GPU or on the CPU device; overrides WARPHEAT_DEVICE")
      ->check(CLI::IsMember({"gpu", "cpu"}));
}

static void addDivergenceOption(CLI::App &App, Arguments &Args) {
  App.add_flag("--divergence", Args.Launch.Divergence,
               "Count how often warps diverge at each branch");
}

/// Adds a subcommand that builds and runs the user's program.
static CLI::App *addWorkflow(CLI::App &App, Arguments &Args, const char *Name,
                             const char *Description) {
  CLI::App *Workflow = App.add_subcommand(Name, Description);
  Workflow->footer(
      "Without --build, the command that builds the program comes last:\n"
      "  -- COMPILER ARGS...");
  CLI::Option *Build = Workflow->add_option(
      "--build", Args.Build.Shell,
      "Shell command that builds the project, such as make");
  Workflow
      ->add_option(
          "--clean", Args.Build.Clean,
          "Shell command that cleans the project, so that --build recompiles "
          "everything; not needed for cmake --build, or for make or ninja if "
          "their rules list their sources")
      ->needs(Build);
  Workflow
      ->add_option("--run", Args.Commands.Runs,
                   "Shell command that runs the program, and must exit with 0; "
                   "may be repeated")
      ->required()
      ->allow_extra_args(false);
  addDeviceOption(*Workflow, Args);
  addDivergenceOption(*Workflow, Args);
  return Workflow;
}

static Error readDevice(Arguments &Args) {
  const std::string Name =
      Args.DeviceName.empty()
          ? sys::Process::GetEnv(DeviceVariable).value_or("")
          : Args.DeviceName;
  const auto *Match = find(DeviceNames, Name);
  if (Match == std::end(DeviceNames))
    return failure("{0} is '{1}'; set it to gpu or cpu", DeviceVariable, Name);
  Args.Build.RunsOn = static_cast<Device>(Match - DeviceNames);
  Args.Launch.OnCpu = Args.Build.onCpu();
  return Error::success();
}

static void describeCover(CLI::App &Cover, Arguments &Args) {
  CoverOptions &Options = Args.Cover;
  Cover.footer(Cover.get_footer() +
               "\nWith neither, the kernels that the run compiles or loads are "
               "covered, as with Triton, CuPy, Numba or NVRTC.");
  Cover.add_option("--html", Options.HtmlFolder,
                   "Write an HTML report to this folder");
  Cover.add_option("--lcov", Options.Lcov, "Write an lcov file");
  Cover.add_option("--cobertura", Options.Cobertura, "Write Cobertura XML");
  Cover.add_option("--json", Options.Json, "Write every count, as JSON");
  Cover.add_flag("--mcdc", Options.Mcdc,
                 "Also measure MC/DC (modified condition/decision coverage)");
  Cover.add_flag(
      "--jit", Args.Build.Jit,
      "With a build, also cover the kernels that the run compiles or loads");
  Cover.add_flag("--device-only", Options.DeviceOnly,
                 "Do not instrument or report host code");
  Cover
      .add_option(
          "--include", Args.Include,
          "Report only files and folders that match a glob; may be repeated")
      ->allow_extra_args(false);
  Cover
      .add_option(
          "--exclude", Args.Exclude,
          "Leave out files and folders that match a glob; may be repeated")
      ->allow_extra_args(false);
  for (const Measure Metric : {Lines, Branches, Functions})
    Cover
        .add_option("--fail-under-" + MeasureNames[Metric].lower(),
                    Options.Thresholds[Metric],
                    "Exit with 1 if coverage is below this percentage")
        ->check(CLI::Range(0.0, 100.0));
}

static void describeCommands(CLI::App &App, Arguments &Args) {
  App.set_version_flag("--version", "warpheat " WARPHEAT_VERSION
                                    ", for LLVM " LLVM_VERSION_STRING);
  App.add_option_function<std::string>(
         "--counter-update",
         [&Args](const std::string &Name) {
           Args.Launch.OnlyLaunchFacts = Name == "none";
           if (!Args.Launch.OnlyLaunchFacts)
             Args.Launch.Update = static_cast<CounterUpdate>(
                 find(CounterUpdateNames, Name) - CounterUpdateNames);
         },
         "How device code updates counters; the atomic methods are slow and "
         "meant for comparison, and `none` records only launch facts")
      ->check(CLI::IsMember(
          {"registers", "warp-atomics", "thread-atomics", "none"}));
  addDeviceOption(App, Args);
  addDivergenceOption(App, Args);
  CLI::Option *Heat = App.add_flag("--heat,!--no-heat", Args.Launch.Heat,
                                   "Also count by source line, for `warpheat "
                                   "report`; on by default with --divergence");
  App.final_callback([&Args, Heat] {
    Args.Launch.Heat |= Args.Launch.Divergence && Heat->count() == 0;
    if ((Args.Launch.Heat || Args.Launch.Divergence) &&
        Args.Launch.Update == CounterUpdate::ThreadAtomics)
      throw CLI::ValidationError("--heat and --divergence cannot be used with "
                                 "--counter-update=thread-atomics");
  });
  // These two options are hidden. Warpheat's own build uses them to write the
  // files that it installs.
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

  CLI::App *Optimize = addWorkflow(App, Args, "optimize",
                                   "Profile and tune a program, and keep the "
                                   "optimized build if it is faster");
  Optimize->footer(
      Optimize->get_footer() +
      "\nWith neither, an already built CUDA program is tuned without "
      "rebuilding it; apply the result with `warpheat run`.");
  Optimize->add_option(
      "--check", Args.Commands.Check,
      "Shell command that checks the result of each run, and must exit with 0");
  Optimize->add_flag(
      "--compare-output", Args.Commands.CompareOutput,
      "Require every run to print the same standard output as the plain build");
  CLI::Option *Variants = Optimize->add_flag(
      "--variants", Args.RequiresVariants,
      "Tune guarded variants of each kernel; the default on a GPU");
  CLI::Option *NoVariants =
      Optimize
          ->add_flag("--no-variants", Args.Optimize.WeightsOnly,
                     "Try only branch weights, for the whole program")
          ->excludes(Variants);
  Optimize
      ->add_option("--budget", Args.Optimize.BudgetSeconds,
                   "Try fewer candidates, to finish in about this many seconds")
      ->check(CLI::PositiveNumber)
      ->excludes(NoVariants);
  Optimize->add_option(
      "-o,--output", Args.Optimize.ProfileFolder,
      "The profile to write; PROGRAM.heat, build.heat or run.heat by default");

  CLI::App *Run = App.add_subcommand(
      "run", "Run a built CUDA program with a profile's variants");
  Run->add_option("PROFILE", Args.ProfileFolder,
                  "A profile written by optimize")
      ->required();
  Run->footer("The command comes last:\n  -- PROGRAM ARGS...");
  describeCover(
      *addWorkflow(
          App, Args, "cover",
          "Show which lines a program runs, on the device and the host"),
      Args);

  CLI::App *Extract = App.add_subcommand(
      "extract", "Write a program's device coverage mappings, for llvm-cov");
  Extract
      ->add_option("PROGRAM", Args.Program, "An executable, library or object")
      ->required();
  Extract->add_option("-o,--output", Args.Output, "The file to write")
      ->required();
  Extract->add_option("--target", Args.Target,
                      "The GPU architecture, such as sm_90; needed if the "
                      "program was built for several");

  CLI::App *Merge = App.add_subcommand(
      "merge", "Merge the counts of instrumented runs into a profile");
  Merge
      ->add_option("PATH", Args.Inputs,
                   "Raw (.profraw) files, folders of them, or profiles")
      ->required();
  Merge->add_option("-o,--output", Args.ProfileFolder, "The profile to write")
      ->required();
  Merge->add_flag("--skip-bad", Args.SkipBad,
                  "Warn about each file that cannot be read, and skip it");

  CLI::App *Show = App.add_subcommand(
      "show", "Print a profile's hot functions and tuning decisions");
  Show->add_option("PROFILE", Args.ProfileFolder,
                   "A profile written by merge or optimize")
      ->required();
  Show->add_flag("--json", Args.Json, "Print everything, as JSON");

  CLI::App *Report = App.add_subcommand(
      "report",
      "Write an HTML report on a profile's kernels, hot lines and divergence");
  Report
      ->add_option("PROFILE", Args.ProfileFolder,
                   "A profile written by merge or optimize")
      ->required();
  Report->add_option("--html", Args.Output, "The folder to write")->required();

  App.add_subcommand(
         "doctor",
         "Check what works on this machine, and print how to fix what does not")
      ->add_option("--compiler", Args.Compiler, "The Clang or nvcc to check")
      ->capture_default_str();
  // This comes last, since a subcommand inherits the footer that it finds.
  App.footer(
      "To compile, put warpheat before the compiler; Clang's profile flags "
      "then work for device code:\n"
      "  warpheat [OPTIONS] clang++ -fprofile-generate ARGS...");
}

/// Removes the compiler command from the end of \p Words and returns it, so
/// that no part of it is parsed as an option of Warpheat's.
static Command takeCompiler(const CLI::App &App, Command &Words) {
  auto First = Words.begin();
  while (First != Words.end() && First->starts_with("-") && *First != "--") {
    const CLI::Option *Option = App.get_option_no_throw(*First++);
    if (Option && Option->get_expected_min() > 0 && First != Words.end())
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

static Error checkOptimizeUsage(const Arguments &Args) {
  if (Args.Build.Kind == BuildKind::None &&
      (Args.Optimize.WeightsOnly || Args.Launch.Divergence ||
       Args.Build.onCpu()))
    return failure("--no-variants, --divergence and the CPU device need a "
                   "build; give --build, or a compiler command after --");
  if (Args.RequiresVariants && Args.Build.onCpu())
    return failure("variants are chosen by timing them, which the CPU device "
                   "cannot do; remove --variants, or use a GPU");
  return Error::success();
}

static int runWorkflow(StringRef Name, const Arguments &Args) {
  UserProject Project = {Args.Build, Args.Commands};
  BuildCommand &Build = Project.Build;
  Build.Divergence = Args.Launch.Divergence;
  if (Build.Kind == BuildKind::Compiler)
    if (Error Failure = outputOf(Build.Compiler, Name).moveInto(Build.Program))
      return report(std::move(Failure), WrongUsage);
  if (Name == "cover") {
    Expected<PathFilter> Filter =
        PathFilter::create(Args.Include, Args.Exclude);
    return Filter ? report(cover(Project, Args.Cover, *Filter))
                  : report(Filter.takeError(), WrongUsage);
  }
  if (Error Failure = checkOptimizeUsage(Args))
    return report(std::move(Failure), WrongUsage);
  return report(optimize(Project, Args.Optimize));
}

static int runCommand(const Arguments &Args, const Command &Words) {
  if (Words.empty())
    return report(failure("the command is missing; it comes after --, as in "
                          "`warpheat run app.heat -- ./app`"),
                  WrongUsage);
  return report(runWithProfile(Args.ProfileFolder, Words), CannotStart);
}

/// Runs a command that only Warpheat's own parts use, from inside the user's
/// program. Returns nothing if \p Name is no such command.
static std::optional<int> runInternal(StringRef Name, StringRef Path) {
  if (Name == abi::CompileCommand)
    return report(compileModule(Path));
  if (Name == PythonCountsCommand)
    return report(printPythonCounts(Path));
  if (Name != abi::SubstituteCommand)
    return std::nullopt;
  namedToolkits() = inheritedRunJob().Toolkits;
  return report(jit::writeSubstitute(Path));
}

static int dispatch(Command Words) {
  if (const std::optional<int> Status =
          Words.size() == 2 ? runInternal(Words[0], Words[1]) : std::nullopt)
    return *Status;
  CLI::App App("Profile-guided optimization and coverage for GPU code",
               "warpheat");
  Arguments Args;
  describeCommands(App, Args);
  const Command Compiler = takeCompiler(App, Words);
  try {
    App.parse(Command(Words.rbegin(), Words.rend()));
  } catch (const CLI::ParseError &Failure) {
    return App.exit(Failure) == 0 ? Success : WrongUsage;
  }

  if (App.got_subcommand("merge"))
    return report(
        mergeIntoProfile(Args.Inputs, Args.ProfileFolder, Args.SkipBad));
  if (App.got_subcommand("show"))
    return report(showProfile(Args.ProfileFolder, Args.Json));
  if (App.got_subcommand("report"))
    return report(reportProfile(Args.ProfileFolder, Args.Output));
  if (App.got_subcommand("extract"))
    return report(extractMappings(Args.Program, Args.Target, Args.Output));
  if (App.got_subcommand("run"))
    return runCommand(Args, Compiler);
  deferSignals();
  if (App.got_subcommand("doctor"))
    return report(doctor(Args.Compiler));
  if (Error Failure = readDevice(Args))
    return report(std::move(Failure), WrongUsage);
  if (!Args.Build.Shell.empty()) {
    if (!Compiler.empty())
      return report(failure("give --build or a compiler command, not both"),
                    WrongUsage);
    Args.Build.Kind = BuildKind::Shell;
    return runWorkflow(App.get_subcommands().front()->get_name(), Args);
  }
  if (Compiler.empty() && !App.get_subcommands().empty())
    return runWorkflow(App.get_subcommands().front()->get_name(), Args);
  if (Compiler.empty() || Compiler.front().empty()) {
    errs() << App.help() << "\nwarpheat: the compiler command is missing\n";
    return WrongUsage;
  }
  if (!sys::findProgramByName(Compiler.front()))
    return report(
        failure("{0} is neither a warpheat command nor a compiler in PATH; see "
                "`warpheat --help`",
                Compiler.front()),
        WrongUsage);
  if (!App.get_subcommands().empty()) {
    Args.Build.Kind = BuildKind::Compiler;
    Args.Build.Compiler = Compiler;
    return runWorkflow(App.get_subcommands().front()->get_name(), Args);
  }
  Args.Launch.Variants = variantSetOfUser();
  Expected<int> Status = launchInAnyBuild(Compiler, Args.Launch);
  // A compiler dies from a signal instead of exiting, and make and shells check
  // for that, so the launcher does the same.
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
