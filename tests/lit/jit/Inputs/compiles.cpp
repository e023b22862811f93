// compiles FOLDER HOW [NAME [OPTION]]
//
// Compiles FOLDER/steps.cu as a string with that NAME, runs it, and prints the
// sum of its results. HOW is a key of the table in main, or else a file to
// load.

#include "../../cpu-driver/Inputs/Driver.h"

#include <dlfcn.h>
#include <fstream>
#include <functional>
#include <map>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <sstream>
#include <string>
#include <vector>

// With LIBRARIES, NVRTC is opened by its path, as Python's frameworks do.
#ifdef LIBRARIES
#define NVRTC(Name)                                                            \
  reinterpret_cast<decltype(&(Name))>(                                         \
      dlsym(dlopen(LIBRARIES "/libnvrtc.so", RTLD_NOW), #Name))
#else
#define NVRTC(Name) Name
#endif

#ifndef ARCH
#define ARCH sm_90
#endif
#define TEXT(Word) #Word
#define ARCH_OPTION(Name) "-arch=" TEXT(Name)

static std::string Folder;
static const char *ProgramName = "";
static const char *UserOption = "-DNOTHING";

static std::string contentsOf(const std::string &Path) {
  std::ostringstream Text;
  Text << std::ifstream(Path).rdbuf();
  return Text.str();
}

static std::string compile(const char *File, std::vector<const char *> Options,
                           auto *GetSize, auto *Get) {
  const std::string Header = contentsOf(Folder + "/halve.cu");
  const char *Headers[] = {Header.c_str()};
  const char *HeaderNames[] = {"halve.cu"};
  nvrtcProgram Program = nullptr;
  EXPECT(!NVRTC(nvrtcCreateProgram)(&Program,
                                    contentsOf(Folder + "/" + File).c_str(),
                                    ProgramName, 1, Headers, HeaderNames));
  Options.insert(Options.end(), {ARCH_OPTION(ARCH), UserOption});
  EXPECT(!NVRTC(nvrtcCompileProgram)(Program, static_cast<int>(Options.size()),
                                     Options.data()));
  size_t Size = 0;
  EXPECT(!GetSize(Program, &Size));
  std::string Code(Size, '\0');
  EXPECT(!Get(Program, Code.data()));
  EXPECT(!NVRTC(nvrtcDestroyProgram)(&Program));
  return Code;
}

static std::string ptxOf(const char *File, std::vector<const char *> Options) {
  return compile(File, std::move(Options), NVRTC(nvrtcGetPTXSize),
                 NVRTC(nvrtcGetPTX));
}

static std::string cubin() {
  const std::string Code =
      compile("steps.cu", {}, NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN));
  std::ofstream("kept.cubin") << Code;
  return Code;
}

static std::string linkWithDriver() {
  CUlinkState Link = nullptr;
  MUST(cuLinkCreate(0, nullptr, nullptr, &Link));
  for (const char *File : {"steps.cu", "halve.cu"}) {
    std::string Ptx = ptxOf(File, {"-rdc=true", "-DSEPARATE"});
    MUST(cuLinkAddData(Link, CU_JIT_INPUT_PTX, Ptx.data(), Ptx.size(), File, 0,
                       nullptr, nullptr));
  }
  void *Linked = nullptr;
  size_t Size = 0;
  MUST(cuLinkComplete(Link, &Linked, &Size));
  return {static_cast<char *>(Linked), Size};
}

static std::string linkWithLto() {
  nvJitLinkHandle Link = nullptr;
  const char *Options[] = {"-lto", ARCH_OPTION(ARCH)};
  EXPECT(!nvJitLinkCreate(&Link, 2, Options));
  for (const char *File : {"steps.cu", "halve.cu"}) {
    const std::string Code =
        compile(File, {"-dlto", "-DSEPARATE"}, NVRTC(nvrtcGetLTOIRSize),
                NVRTC(nvrtcGetLTOIR));
    EXPECT(!nvJitLinkAddData(Link, NVJITLINK_INPUT_LTOIR, Code.data(),
                             Code.size(), File));
  }
  size_t Size = 0;
  EXPECT(!nvJitLinkComplete(Link) && !nvJitLinkGetLinkedCubinSize(Link, &Size));
  std::string Linked(Size, '\0');
  EXPECT(!nvJitLinkGetLinkedCubin(Link, Linked.data()));
  EXPECT(!nvJitLinkDestroy(&Link));
  return Linked;
}

int main(int NumWords, char **Words) {
#ifdef LIBRARIES
  // Python's bindings use NVRTC without opening it, if the process has it.
  EXPECT(!dlsym(RTLD_DEFAULT, "nvrtcCompileProgram") && dlerror());
#endif
  Folder = Words[1];
  ProgramName = NumWords > 3 ? Words[3] : ProgramName;
  UserOption = NumWords > 4 ? Words[4] : UserOption;
  start();
  const std::map<std::string, std::function<std::string()>> Ways = {
      {"ptx", [] { return ptxOf("steps.cu", {}); }},
      {"cubin", cubin},
      // Both compiles give the same cubin, and the first one is loaded.
      {"twins",
       [] {
         const std::string First = cubin();
         ProgramName = "other.cu";
         EXPECT(cubin() == First);
         return First;
       }},
      {"link", linkWithDriver},
      {"lto", linkWithLto}};
  CUmodule Module = nullptr;
  if (Ways.contains(Words[2]))
    MUST(cuModuleLoadData(&Module, Ways.at(Words[2])().c_str()));
  else
    MUST(cuModuleLoad(&Module, Words[2]));
  CUdeviceptr Out = zeros();
  void *Arguments[] = {&Out};
  MUST(cuLaunchKernel(functionIn(Module, "steps"), 1, 1, 1, Count, 1, 1, 0,
                      nullptr, Arguments, nullptr));
  std::printf("sum=%d\n", sum(Out));
}
