#pragma once

#include "api/export/layout.hpp"
#include "api/http/message.hpp"

namespace sweepd::ingest {

/// The files as a tar archive, piece by piece.
http::BodySource tarOf(FileCommands& attempts, std::vector<ExportedFile> files);

}  // namespace sweepd::ingest
