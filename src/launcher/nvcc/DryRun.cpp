#include "launcher/nvcc/DryRun.h"

#include "launcher/FileNames.h"
#include "support/Messages.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral OptionsFileStart = "resource file ";

static NvccStep::Kind kindOf(const NvccStep &Parsed) {
  if (StringRef(Parsed.Line).starts_with(OptionsFileStart))
    return NvccStep::OptionsFile;
  if (Parsed.has("Filter") && Parsed.Words.front() == "--")
    return NvccStep::Dependencies;
  const NvccStep::Kind Tool =
      StringSwitch<NvccStep::Kind>(sys::path::filename(Parsed.Words.front()))
          .Case("cudafe++", NvccStep::Split)
          .Case("cicc", NvccStep::Cicc)
          .Case("ptxas", NvccStep::Ptxas)
          .Case("fatbinary", NvccStep::Fatbinary)
          .Case("nvlink", NvccStep::Nvlink)
          .Case("rm", NvccStep::Remove)
          .Default(NvccStep::Other);
  if (Tool != NvccStep::Other || !Parsed.has("-o"))
    return Tool;
  if (Parsed.has("-E"))
    return NvccStep::Preprocess;
  if (!Parsed.has("-c"))
    return NvccStep::Link;
  return Parsed.joinedValueOf("-DFATBINFILE=").empty() ? NvccStep::HostCompile
                                                       : NvccStep::LinkStub;
}

static NvccStep stepFor(StringRef Line) {
  NvccStep Parsed = {{splitWords(Line)}, NvccStep::Other, Line.str()};
  Parsed.Action = kindOf(Parsed);
  return Parsed;
}

StringRef NvccStep::output() const {
  // The line of a Dependencies step is not for a shell, and has no quotes.
  return Action == Dependencies ? StringRef(Line).split(" > ").second.rtrim()
                                : valueOf("-o");
}

StringRef NvccStep::input() const {
  const auto Flag = find(Words, "-o");
  return Flag == Words.end() || Flag == Words.begin() ? ""
                                                      : StringRef(Flag[-1]);
}

NvccStep NvccStep::with(const Command &Added) const {
  return stepFor(Line + " " + quoted(Added));
}

NvccStep NvccStep::writingTo(StringRef Path) const {
  const auto [Before, After] = StringRef(Line).rsplit(" -o \"");
  return stepFor(
      (Before + " " + quoted({"-o", Path.str()}) + After.split('"').second)
          .str());
}

NvccStep NvccStep::without(StringRef Word) const {
  const auto [Before, After] = StringRef(Line).split((" " + Word + " ").str());
  return stepFor((Before + " " + After).str());
}

/// The line has the form "resource file PATH: [CONTENTS]".
std::pair<StringRef, StringRef> NvccStep::optionsFile() const {
  const auto [Path, Contents] =
      StringRef(Line).substr(OptionsFileStart.size()).split(": [");
  return {Path, Contents.rsplit(']').first};
}

std::string NvccDeviceCompile::target() const {
  return ("sm_" + Cicc.valueOf("-arch").split('_').second).str();
}

Expected<std::string> NvccDeviceCompile::fileSuffix() const {
  if (!isRelocatable())
    return "";
  Expected<std::string> Id = readFile(Cicc.valueOf("--module_id_file_name"));
  if (!Id)
    return Id;
  return suffixFor(*Id);
}

const NvccDeviceCompile &NvccUnit::newestDevice() const {
  // "sm_90a" comes after "sm_90".
  return *max_element(
      Devices, [](const NvccDeviceCompile &A, const NvccDeviceCompile &B) {
        return StringRef(A.target()).compare_numeric(B.target()) < 0;
      });
}

static Error unsupportedStep(const NvccStep &Tool, StringRef Problem) {
  return failure(
      "this nvcc is not supported: its {0} step {1}; use CUDA 12 or 13",
      sys::path::filename(Tool.Words.front()), Problem);
}

static NvccUnit &unitFor(const NvccStep &Tool, std::vector<NvccUnit> &Units) {
  const StringRef Source = Tool.valueOf("--orig_src_path_name");
  const auto Match = find_if(
      Units, [&](const NvccUnit &Unit) { return Unit.Source == Source; });
  return Match != Units.end()
             ? *Match
             : Units.emplace_back(NvccUnit{.Source = Source.str()});
}

static Error addDeviceCompile(const NvccStep &Cicc, DryRun &Run) {
  const auto Preprocess = find_if(Run.Steps, [&](const NvccStep &Step) {
    return Step.Action == NvccStep::Preprocess && Cicc.has(Step.output());
  });
  if (Preprocess == Run.Steps.end())
    return unsupportedStep(Cicc, "reads no preprocessed file");
  if (!Cicc.valueOf("-arch").starts_with("compute_") || Cicc.output().empty() ||
      !Cicc.has("--orig_src_path_name"))
    return unsupportedStep(Cicc, "names no source, architecture or output");
  NvccDeviceCompile Device = {.Preprocess = *Preprocess, .Cicc = Cicc};
  copy_if(Run.Steps, std::back_inserter(Device.Assemblers),
          [&](const NvccStep &Step) {
            return Step.Action == NvccStep::Ptxas && Step.has(Cicc.output());
          });
  unitFor(Cicc, Run.Units).Devices.push_back(std::move(Device));
  return Error::success();
}

static Error addHostSource(const NvccStep &Split, DryRun &Run) {
  NvccUnit &Unit = unitFor(Split, Run.Units);
  Unit.HostSource = Split.valueOf("--gen_c_file_name");
  Unit.Stub = joinPath(sys::path::parent_path(Unit.HostSource),
                       Split.valueOf("--stub_file_name"));
  if (Unit.HostSource.empty() || !Split.has("--stub_file_name"))
    return unsupportedStep(Split, "names no output");
  if (Unit.Devices.empty())
    return unsupportedStep(Split, "has no cicc step for the same source");
  return Error::success();
}

static Error findUnits(DryRun &Run) {
  for (const NvccStep &Step : Run.Steps)
    if (Step.Action == NvccStep::Cicc)
      if (Error Failure = addDeviceCompile(Step, Run))
        return Failure;
  for (const NvccStep &Step : Run.Steps)
    if (Step.Action == NvccStep::Split)
      if (Error Failure = addHostSource(Step, Run))
        return Failure;
  return Error::success();
}

Expected<DryRun> DryRun::parse(StringRef Printed) {
  const Regex Assignment("^[A-Za-z_][A-Za-z0-9_]*=");
  // With --threads, nvcc collects each step's output to print it in order.
  const Regex OutputRedirection(" > [^>]*_stdout 2>[^>]*_stderr *$");
  DryRun Run;
  for (StringRef Line : split(Printed, '\n')) {
    if (!Line.consume_front("#$ "))
      Run.Messages += Line.empty() ? "" : Line.str() + "\n";
    else if (Assignment.match(Line))
      Run.Variables[Line.split('=').first.str()] = Line.split('=').second;
    else if (!splitWords(Line).empty())
      Run.Steps.push_back(stepFor(OutputRedirection.sub("", Line)));
  }
  if (Error Failure = findUnits(Run))
    return Failure;
  return Run;
}

const NvccUnit *DryRun::unitOf(const NvccStep &HostCompile) const {
  const auto Match = find_if(Units, [&](const NvccUnit &Unit) {
    return !Unit.HostSource.empty() && HostCompile.has(Unit.HostSource);
  });
  return Match == Units.end() ? nullptr : &*Match;
}

std::string DryRun::toolkit() const {
  const auto Top = Variables.find("TOP");
  return Top == Variables.end() ? "" : normalPath(Top->second);
}

} // namespace warpheat
