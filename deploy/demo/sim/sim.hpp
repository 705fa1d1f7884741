#pragma once

#include <map>

#include "cluster/process/child.hpp"
#include "cluster/protocol/wire.hpp"

namespace sweepd::sim {

/// `--name value` pairs and bare `--switch`es. A missing one falls back to a variable of the job's
/// environment.
class Options {
 public:
  Options(const Strings& arguments, const Strings& known);
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name, const std::string& variable,
                                 const std::string& fallback) const;
  [[nodiscard]] double number(const std::string& name, const std::string& variable,
                              double fallback) const;
  [[nodiscard]] double number(const std::string& name, double fallback) const {
    return number(name, "", fallback);
  }

 private:
  std::map<std::string, std::string> values_;
};

void pause(double seconds);
/// A socket bound to or connected to a numeric IPv4 address; invalid on failure.
Fd openSocket(const std::string& host, int port, bool listening);

struct Reply {
  int status = 0;
  bool simulated = false;
  std::string body;
};
/// `onData` sees the body so far each time more arrives.
Reply request(const std::string& host, int port, const std::string& path, const std::string& body,
              const std::function<void(const std::string&)>& onData = {});

int serve(const Strings& arguments);
int bench(const Strings& arguments);
int evaluate(const Strings& arguments);

}  // namespace sweepd::sim
