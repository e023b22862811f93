// Records what ptxas and nvcc compile when the program starts them, as Triton
// and PyTorch's extension loader do. They inherit LD_PRELOAD, so this library
// is inside them, and looks at their files as they exit. nvcc makes its PTX
// with a program called cicc.

#include "driver/Files.h"
#include "driver/RunJob.h"
#include "driver/Spawn.h"
#include "driver/jit/Records.h"

#include <filesystem>

namespace warpheat::driver {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

static std::string valueOf(const Words &Command, std::string_view Option) {
  for (auto Word = Command.begin(); Word != Command.end(); ++Word)
    if (*Word == Option && Word + 1 != Command.end())
      return Word[1];
    else if (Word->starts_with(std::string(Option) + "="))
      return Word->substr(Option.size() + 1);
  return "";
}

/// Reading a pipe or a device could wait, or take its data from the program.
static std::string contentsOfRegular(const std::string &Path) {
  std::error_code Ignored;
  return fs::is_regular_file(Path, Ignored) ? contentsOf(Path) : "";
}

static void recordPtxas(const Words &Command) {
  Words Inputs;
  for (size_t Index = 1; Index < Command.size(); ++Index)
    if (std::string Text = contentsOfRegular(Command[Index]);
        abi::kindOf(Text) == abi::CodeKind::Ptx)
      Inputs.push_back(std::move(Text));
  if (Inputs.size() == 1)
    for (const char *Option : {"-o", "--output-file"})
      writeRecord(contentsOfRegular(valueOf(Command, Option)),
                  {.Ptx = Inputs.front()});
}

/// Runs cicc again with \p Added, and returns its PTX. All of its outputs go to
/// temporary files. It reads any module ID that the first run wrote, so that
/// the symbols get the same names.
static std::string compileAgain(Words Command, const Words &Added) {
  if (!contentsOf(valueOf(Command, "--module_id_file_name")).empty())
    std::erase(Command, "--gen_module_id_file");
  Words Outputs;
  for (const char *Option : {"-o", "--gen_c_file_name", "--stub_file_name",
                             "--gen_device_file_name", "-olto"})
    if (const auto Word = std::ranges::find(Command, Option);
        Command.end() - Word > 1)
      Word[1] = Outputs.emplace_back(
          writeTemporary(runJob().RecordsFolder + std::string("/cicc"), ""));
  for (const std::string &Option : Added)
    if (std::ranges::count(Command, Option) == 0)
      Command.push_back(Option);
  runHidden(std::move(Command), Output::Discarded);
  std::string Ptx = contentsOf(Outputs.front());
  for (const std::string &Path : Outputs)
    (void)remove(Path.c_str());
  return Ptx;
}

static void recordCicc(const Words &Command) {
  abi::CodeRecord Record = {.Ptx = contentsOfRegular(valueOf(Command, "-o"))};
  if (abi::kindOf(Record.Ptx) != abi::CodeKind::Ptx)
    return;
  Record.PtxWithLines = compileAgain(
      Command, {"-generate-line-info", "-O0", "--keep-device-functions"});
  Record.IsUnoptimized = !Record.PtxWithLines.empty();
  if (!Record.IsUnoptimized)
    Record.PtxWithLines = compileAgain(Command, {"-generate-line-info"});
  // The source may be a temporary file.
  std::error_code Ignored;
  const std::string Source =
      fs::absolute(valueOf(Command, "--orig_src_path_name"), Ignored);
  Record.Sources = {{Source, contentsOfRegular(Source)}};
  writeRecord(Record.Ptx, Record);
}

/// A tool that fails may leave the output of an earlier run in place.
template <auto Record> static void recordOnSuccess(int Status, void *Command) {
  if (Status == 0)
    Record(*static_cast<Words *>(Command));
}

__attribute__((constructor)) static void watchTool(int Count,
                                                   char **Arguments) {
  if (!runJob().RecordsFolder || Count == 0)
    return;
  const std::string Name = fileNameOf(Arguments[0]);
  if (Name.starts_with("ptxas"))
    on_exit(recordOnSuccess<recordPtxas>,
            new Words(Arguments, Arguments + Count));
  else if (Name == "cicc" && mode() == abi::DriverMode::Cover)
    on_exit(recordOnSuccess<recordCicc>,
            new Words(Arguments, Arguments + Count));
}

} // namespace warpheat::driver
