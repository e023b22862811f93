#include "cli/Manuals.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

static std::vector<const CLI::Option *> shownOptions(const CLI::App &App) {
  return App.get_options(
      [](const CLI::Option *Option) { return !Option->get_group().empty(); });
}

static std::string roff(StringRef Text) {
  return join(split(Text, '-'), "\\-");
}

static std::vector<std::string> flagsOf(const CLI::Option &Option) {
  std::vector<std::string> Flags;
  for (const std::string &Name : Option.get_snames())
    Flags.push_back("-" + Name);
  for (const std::string &Name : Option.get_lnames())
    Flags.push_back("--" + Name);
  return Flags;
}

static void printOptions(raw_ostream &Out, const CLI::App &App) {
  for (const CLI::Option *Option : shownOptions(App)) {
    if (Option == App.get_help_ptr() && App.get_parent())
      continue;
    Out << ".TP\n\\fB"
        << roff(Option->get_positional() ? Option->get_name()
                                         : join(flagsOf(*Option), ", "))
        << "\\fR";
    if (Option->nonpositional() && Option->get_expected_min() > 0)
      Out << " \\fI" << roff(Option->get_type_name()) << "\\fR";
    Out << '\n' << roff(Option->get_description()) << ".\n";
  }
  if (!App.get_footer().empty())
    Out << ".PP\n" << roff(App.get_footer()) << '\n';
}

void printManPage(raw_ostream &Out, const CLI::App &App) {
  Out << ".TH WARPHEAT 1 \"\" \"Warpheat " WARPHEAT_VERSION "\"\n"
      << ".SH NAME\nwarpheat \\- " << roff(App.get_description())
      << "\n.SH SYNOPSIS\n"
         "\\fBwarpheat\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
         "\\fBwarpheat\\fR [\\fIOPTIONS\\fR] \\fICOMPILER ARGS\\fR...\n"
         ".SH OPTIONS\n";
  printOptions(Out, App);
  Out << ".SH COMMANDS\n";
  for (const CLI::App *Command : App.get_subcommands({})) {
    Out << ".SS warpheat " << Command->get_name() << '\n'
        << roff(Command->get_description()) << ".\n";
    printOptions(Out, *Command);
  }
  Out << ".SH EXIT STATUS\nThe status is 0 for success, 1 for a failure or a "
         "missed coverage threshold, and 2 for wrong usage. When warpheat is "
         "put before a compiler, it returns the compiler's status. The run "
         "command returns the program's status, or 127 if it cannot start it.\n"
         ".SH SEE ALSO\nThe manual is in share/doc/warpheat. Its reference.md "
         "lists the compiler flags and the environment variables.\n";
}

static std::string allFlags(const CLI::App &App) {
  std::string Flags;
  for (const CLI::Option *Option : shownOptions(App))
    for (const std::string &Flag : flagsOf(*Option))
      Flags += " " + Flag;
  return Flags;
}

void printCompletion(raw_ostream &Out, const CLI::App &App) {
  std::string Commands;
  std::string Cases;
  for (const CLI::App *Command : App.get_subcommands({})) {
    Commands += " " + Command->get_name();
    Cases += "  " + Command->get_name() + ") words='" + allFlags(*Command) +
             "' ;;\n";
  }
  // If COMPREPLY is empty, the shell completes file names.
  Out << R"(# shellcheck shell=bash
_warpheat() {
  local now=${COMP_WORDS[COMP_CWORD]} words=
  case ${COMP_WORDS[1]} in
)" << Cases
      << "  -*) words='" << allFlags(App) << R"(' ;;
  esac
  [[ $now == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || words=
  [[ $COMP_CWORD != 1 || $now == -* ]] || words=')"
      << Commands << R"( clang++-22 hipcc nvcc'
  [[ ${COMP_WORDS[COMP_CWORD - 1]} != --device ]] || words='gpu cpu'
  COMPREPLY=($(compgen -W "$words" -- "$now"))
}
complete -o default -F _warpheat warpheat
)";
}

} // namespace warpheat
