#include "daemon/cli/remote/export.hpp"

#include <filesystem>
#include <fstream>

#include "api/http/client.hpp"
#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"
#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd::cli {
namespace {

void writeExported(const Client& client, const Json& item, const std::filesystem::path& folder) {
  const auto relative = std::filesystem::path(textOf(item, "path")).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..")
    throw std::runtime_error("the daemon names a file outside the folder");
  const auto path = folder / relative;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << textOf(item, "text");
  if (item.contains("attempt_id")) {
    client.stream(fmt::format("/v1/attempts/{}/artifacts/{}", textOf(item, "attempt_id"),
                              http::escape(textOf(item, "name"))),
                  [&](std::string_view bytes) { file << bytes; });
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace

int exportSweep(const CommonOptions& options, const ExportArguments& arguments) {
  const std::filesystem::path folder = arguments.folder;
  // InferenceX-app would ingest whatever else lies there.
  if (exists(folder) && (!is_directory(folder) || !std::filesystem::is_empty(folder))) {
    throw InputError(arguments.folder + " exists and is no empty folder; name a new one");
  }
  const Client client(options);
  const Json reply = client.get(sweepPath(arguments.sweep) + "/export?format=json");
  Strings paths;
  for (const auto& item : field(reply, "items")) {
    writeExported(client, item, folder);
    paths.push_back(textOf(item, "path"));
  }
  if (options.json) {
    printJson({{"folder", arguments.folder}, {"files", paths}});
  } else {
    printLine(fmt::format("wrote {} files of sweep {} to {}", paths.size(), arguments.sweep,
                          arguments.folder));
  }
  return kSucceeded;
}

}  // namespace sweepd::cli
