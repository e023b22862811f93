#include "launcher/HostAdditions.h"

#include "abi/ForwardedCalls.h"
#include "support/Messages.h"
#include "support/Process.h"

using namespace llvm;

namespace warpheat {

#define NAME_OF(Name, Parameters, Arguments) #Name,
static constexpr const char *ForwardedCalls[] = {
    WARPHEAT_FORWARDED_CALLS(NAME_OF)};

/// Returns the word that is in the names of the runtime's object file and of
/// its functions.
static StringRef purposeOf(HostRuntime Runtime) {
  return Runtime == HostRuntime::Trains ? "trains" : "dispatch";
}

std::map<std::string, std::string> forwardersOf(HostRuntime Runtime) {
  std::map<std::string, std::string> Forwarders;
  if (Runtime != HostRuntime::None)
    for (const char *Name : ForwardedCalls)
      Forwarders[Name] =
          formatv("__warpheat_{0}_{1}", purposeOf(Runtime), Name);
  return Forwarders;
}

Error joinAdditions(const std::string &Object, HostAdditions Added,
                    ArrayRef<std::string> Others,
                    const ScratchFolder &Scratch) {
  const std::string Joined = Scratch.file("joined.o");
  Command Link = {"ld", "-r", "-o", Joined, Object};
  append_range(Link, Others);
  if (Added.Runtime != HostRuntime::None)
    Link.push_back(
        libraryPath(formatv("nvcc-{0}.o", purposeOf(Added.Runtime)).str()));
  if (Added.HasCpuStubs)
    Link.push_back(libraryPath("nvcc-cpu.o"));
  Expected<int> Status = run(Link);
  if (!Status)
    return Status.takeError();
  if (*Status != 0)
    return failure("ld could not add the runtime to {0}", Object);
  return copyFile(Joined, Object);
}

} // namespace warpheat
