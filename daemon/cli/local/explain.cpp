#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "cluster/diagnose/diagnosis.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"

namespace sweepd::cli {
namespace {

Fd openLog(const std::string& path) {
  if (path == "-") return Fd(dup(STDIN_FILENO));
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) throw InputError("cannot read " + path + ": " + std::strerror(errno));
  if (fs::is_directory(path)) throw InputError("cannot read " + path + ": it is a folder");
  return file;
}

Json verdictOf(const std::optional<Failure>& failure) {
  if (!failure) {
    return {{"cause", "none"},  {"blame", "none"},        {"line", nullptr},
            {"phase", nullptr}, {"lines", Json::array()}, {"advice", nullptr}};
  }
  return {{"cause", failure->cause},
          {"blame", failure->blame},
          {"line", orNull(unlessEmpty(failure->line))},
          {"phase", orNull(failure->phase)},
          {"lines", failure->lines},
          {"advice", traitsOf(failure->cause).advice}};
}

}  // namespace

int explain(const CommonOptions& options, const PathArguments& log) {
  const Fd file = openLog(log.path);
  const Patterns patterns(options.config ? loadValidConfig(options).patterns : "");
  const auto readPiece = [&] {
    std::string piece;
    if (readAvailable(file.get(), piece) == Stream::Failed) throwErrno("cannot read " + log.path);
    return piece;
  };
  const Json verdict = verdictOf(explainLog(readPiece, patterns));
  if (options.json) {
    printJson(verdict);
    return kSucceeded;
  }
  for (const std::string key : {"cause", "blame", "phase", "line", "advice"}) {
    if (!field(verdict, key).is_null()) printLine(key + ": " + textOf(verdict, key));
  }
  return kSucceeded;
}

}  // namespace sweepd::cli
