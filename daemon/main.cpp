#include "daemon/cli/grammar/command_line.hpp"

int main(int argc, char** argv) { return sweepd::cli::runCommandLine(argc, argv); }
