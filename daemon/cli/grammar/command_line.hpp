#pragma once

namespace sweepd::cli {

/// Parses the arguments and runs the command that they name. Gives the exit code.
int runCommandLine(int argc, char** argv);

}  // namespace sweepd::cli
