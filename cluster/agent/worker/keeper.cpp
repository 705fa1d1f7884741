#include "cluster/agent/worker/keeper.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include "cluster/agent/node/address.hpp"
#include "cluster/agent/node/gpus.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/limits.hpp"

namespace sweepd::agent {
namespace {

constexpr Duration kPowerInterval = 1s;

class Keeper {
 public:
  Keeper(const WorkOrder& order, Channel& channel) : order_(order.keeper), channel_(channel) {
    Environment env = currentEnvironment();
    devices_ = selectDevices(order.gpus, order.devices, env);
    if (mkdir(order_.scratch.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      throwErrno("cannot make " + order_.scratch);
    }
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    std::error_code ignored;
    fs::remove_all(order_.scratch, ignored);
  }

  void run() {
    report_.keeper.ip = findOwnIp(order_.networkInterface, order_.address).value_or("");
    // The first signal may have come with the order.
    for (channel_.receiveSignals(); !channel_.signal().stop; channel_.receiveSignals()) {
      if (order_.samplesPower && steadyClock() >= nextSample_) sample();
      if (channel_.signal().confirmation != report_.confirmation) holdAskedPorts();
      pollfd input{STDIN_FILENO, POLLIN, 0};
      const auto untilSample = std::chrono::ceil<Duration>(nextSample_ - steadyClock());
      const Duration wait = order_.samplesPower ? std::max<Duration>(untilSample, 0ms) : 1min;
      poll(&input, 1, static_cast<int>(wait.count()));
    }
  }

 private:
  void holdAskedPorts() {
    ports_ = {};
    ports_ = holdPorts(channel_.signal().portsToHold, order_.token);
    report_.keeper.refusedPorts = ports_.refused;
    report_.confirmation = channel_.signal().confirmation;
    channel_.send(report_, 0ms);
  }

  void sample() {
    nextSample_ = steadyClock() + kPowerInterval;
    try {
      report_.keeper.newSamples = samplePower(devices_);
      report_.keeper.powerError.clear();
    } catch (const std::runtime_error& error) {
      report_.keeper.powerError = error.what();
    }
    channel_.send(report_, 0ms);
    report_.keeper.newSamples.clear();
  }

  const KeeperOrder& order_;
  Channel& channel_;
  Strings devices_;
  WorkReport report_;
  HeldPorts ports_;
  SteadyTime nextSample_;
};

}  // namespace

void keepNode(const WorkOrder& order, Channel& channel) {
  // Each lease is a descriptor.
  allowManyDescriptors();
  Keeper(order, channel).run();
}

}  // namespace sweepd::agent
