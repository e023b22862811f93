#include "lift/SourceLines.h"

#include "support/Files.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace warpheat::lift {

SourceLines::SourceLines(const ptx::Module &Ptx, Module &M)
    : Ptx(Ptx), Builder(M) {
  Builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus, fileOf({.File = 1}), "",
                            /*isOptimized=*/true, "", 0, "",
                            DICompileUnit::LineTablesOnly);
  M.addModuleFlag(Module::Warning, "Debug Info Version",
                  DEBUG_METADATA_VERSION);
}

DIFile *SourceLines::fileOf(ptx::Position At) {
  const auto Entry = Ptx.Files.find(At.File);
  return Builder.createFile(Entry == Ptx.Files.end() || Entry->second.empty()
                                ? "PTX"
                                : shortPath(Entry->second),
                            "");
}

DISubprogram *SourceLines::createSubprogram(StringRef Name,
                                            ptx::Position Start) {
  DIFile *File = fileOf(Start);
  return Builder.createFunction(
      File, Name, "", File, Start.Line,
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})),
      Start.Line, DINode::FlagZero, DISubprogram::SPFlagDefinition);
}

DILocation *SourceLines::createLocation(DISubprogram &Function,
                                        ptx::Position At, DILocation *Caller) {
  DIFile *File = fileOf(At);
  DILocalScope *Scope = &Function;
  if (File != Function.getFile())
    Scope = Builder.createLexicalBlockFile(Scope, File);
  return DILocation::get(Function.getContext(), At.Line, At.Column, Scope,
                         Caller);
}

DILocation *SourceLines::begin(const ptx::Symbol &Source, Function &F) {
  const auto First = find_if(Source.Body, [](const ptx::Statement &Statement) {
    return Statement.Name == ".loc";
  });
  const ptx::Position Start = First == Source.Body.end()
                                  ? ptx::Position()
                                  : ptx::Location::parse(*First, Ptx).At;
  Latest.clear();
  F.setSubprogram(createSubprogram(Source.Name, Start));
  return createLocation(*F.getSubprogram(), Start, nullptr);
}

DILocation *SourceLines::locate(const ptx::Statement &Loc, Function &F) {
  const auto [At, Call, Name] = ptx::Location::parse(Loc, Ptx);
  if (!Call)
    return Latest[At] = createLocation(*F.getSubprogram(), At, nullptr);
  DILocation *&Caller = Latest[*Call];
  if (!Caller)
    Caller = createLocation(*F.getSubprogram(), *Call, nullptr);
  DISubprogram *&Callee = Inlined[Name];
  if (!Callee)
    Callee = createSubprogram(Name, At);
  DILocation *Located = createLocation(*Callee, At, Caller);
  return Latest[At] = Located;
}

} // namespace warpheat::lift
