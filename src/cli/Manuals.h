// The man page and the shell completion are generated from the command-line
// definitions, so that they cannot go stale.

#ifndef WARPHEAT_CLI_MANUALS_H
#define WARPHEAT_CLI_MANUALS_H

#include "llvm/Support/raw_ostream.h"

#include <CLI/CLI.hpp>

namespace warpheat {

void printManPage(llvm::raw_ostream &Out, const CLI::App &App);

/// Prints a completion script for bash, which zsh can use after bashcompinit.
void printCompletion(llvm::raw_ostream &Out, const CLI::App &App);

} // namespace warpheat

#endif
