#pragma once

namespace sweepd {

/// The base of the interfaces through which the API changes anything, or learns what the store does
/// not hold. The daemon implements them. A call returns once its change is committed, and throws
/// Refusal or InputError otherwise.
class CommandInterface {
 public:
  CommandInterface() = default;
  CommandInterface(const CommandInterface&) = delete;
  CommandInterface& operator=(const CommandInterface&) = delete;
  virtual ~CommandInterface() = default;
};

}  // namespace sweepd
