#pragma once

#include <functional>
#include <string>

#include "cluster/process/files.hpp"

/// Just enough HTTP for a stand-in that must run anywhere, with no library.
namespace sweepd::sim {

inline constexpr std::string_view kEndOfHead = "\r\n\r\n";

struct Address {
  std::string host;  ///< numeric IPv4, or `localhost`
  int port = 0;
};

/// Invalid when the port is taken.
Fd listenOn(const Address& address);

/// Waits for more bytes and appends them. False at the end.
bool receive(const Fd& connection, std::string& bytes);

struct Reply {
  std::string bytes;  ///< with its head

  [[nodiscard]] bool ok() const;
  [[nodiscard]] bool isSimulated() const;
};

/// `onData` sees the reply so far each time more arrives.
Reply post(const Address& address, const std::string& path, const std::string& body,
           const std::function<void(const std::string&)>& onData = {});

}  // namespace sweepd::sim
