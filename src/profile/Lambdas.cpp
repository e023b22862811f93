#include "profile/Lambdas.h"

#include "profile/NvccNames.h"
#include "support/Messages.h"
#include "support/Text.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral LambdaMark = "::'lambda";

/// Returns the demangled name without the namespace that nvcc adds to a static
/// function, since nvcc adds it in some names and not in others.
static std::string plainName(StringRef Symbol) {
  constexpr StringLiteral Internal = "_INTERNAL::";
  std::string Name = validUtf8(readableName(stableName(Symbol)));
  for (size_t At = 0; (At = Name.find(Internal, At)) != std::string::npos;)
    Name.erase(At, Internal.size());
  return Name;
}

void noteLambda(LambdaLines &Lambdas, StringRef Symbol, unsigned Line) {
  // Every lambda's symbol has "Ul" in it, and demangling is slow.
  if (Line == 0 || !Symbol.contains("Ul"))
    return;
  const std::string Name = plainName(Symbol);
  const StringRef Type = StringRef(Name).rsplit("::operator()").first;
  const StringRef Scope = Type.split(LambdaMark).first;
  // A template that is given the user's lambda may wrap it in one of its own.
  const bool IsWrapper = Scope.count('<') > Scope.count('>');
  if (Type == Name || Scope == Type || IsWrapper)
    return;
  unsigned &First = Lambdas.try_emplace(Type.str(), Line).first->second;
  First = std::min(First, Line);
}

unsigned findLambda(const LambdaLines &Lambdas, StringRef KernelSymbol) {
  if (Lambdas.empty())
    return 0;
  const std::string Name = plainName(KernelSymbol);
  const auto [Before, After] = StringRef(Name).split(LambdaMark);
  for (const auto &[Type, Line] : Lambdas) {
    const auto [Scope, Signature] = StringRef(Type).split(LambdaMark);
    StringRef Start = Before;
    StringRef End = After;
    // The type must be a whole template argument.
    if (Start.consume_back(Scope) && End.consume_front(Signature) &&
        (Start.ends_with('<') || Start.ends_with(", ")) &&
        !End.starts_with("::"))
      return Line;
  }
  return 0;
}

} // namespace warpheat
