#include "cluster/agent/worker/meter.hpp"

#include <poll.h>
#include <unistd.h>
#include <cmath>
#include <iostream>

#include "cluster/agent/node/gpus.hpp"
#include "cluster/agent/node/power.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::embedded {
std::string_view readEnergyScript();
}

namespace sweepd::agent {
namespace {

constexpr Duration kToolInterval = 1s;

std::vector<MeterReading> parseNvmlLine(const std::string& line) {
  constexpr size_t kCellsPerGpu = 4;
  const Strings cells = words(line);
  std::vector<MeterReading> readings;
  for (size_t first = 0; first + kCellsPerGpu <= cells.size(); first += kCellsPerGpu) {
    const auto numberAt = [&](size_t offset) {
      return std::strtod(cells[first + offset].c_str(), nullptr);
    };
    const Time at(std::chrono::round<Duration>(Seconds(numberAt(0))));
    readings.push_back({cells[first + 1], {at, numberAt(2), numberAt(3)}});
  }
  return readings;
}

/// False when it was told to stop.
bool awaitInput(Channel& channel, int descriptor, Duration longest) {
  std::array<pollfd, 2> inputs{{{STDIN_FILENO, POLLIN, 0}, {descriptor, POLLIN, 0}}};
  poll(inputs.data(), inputs.size(), static_cast<int>(longest.count()));
  channel.receiveSignals();
  return !channel.signal().stop;
}

void meterThroughNvml(const Strings& devices, Channel& channel) {
  Strings arguments{"python3", "-I", "-c", std::string(embedded::readEnergyScript())};
  append(arguments, devices);
  Pipe lines = Pipe::open();
  spawn({arguments}, {.output = lines.write.get()});
  lines.write.close();
  setNonBlocking(lines.read.get());

  std::string unread;
  while (awaitInput(channel, lines.read.get(), 1min) &&
         readAvailable(lines.read.get(), unread) == Stream::Open) {
    for (size_t end = unread.find('\n'); end != std::string::npos; end = unread.find('\n')) {
      channel.send({.meterReadings = parseNvmlLine(unread.substr(0, end))}, 0ms);
      unread.erase(0, end + 1);
    }
  }
  endDescendants(0ms);
}

void meterThroughTool(const Strings& devices, Channel& channel) {
  SteadyTime next = steadyClock();
  do {
    WorkReport report;
    for (const auto& sample : samplePower(devices))
      report.meterReadings.push_back({sample.uuid, {wallClock(), sample.watts}});
    channel.send(report, 0ms);
    next += kToolInterval;
  } while (awaitInput(channel, -1, std::max<Duration>(next - steadyClock(), 0ms)));
}

}  // namespace

void runMeter(const WorkOrder& order, Channel& channel) {
  Environment env = currentEnvironment();
  const Strings devices = selectDevices(order.gpus, order.devices, env);
  try {
    if (isOnPath("python3")) meterThroughNvml(devices, channel);
    if (!channel.signal().stop) meterThroughTool(devices, channel);
  } catch (const std::runtime_error& error) {
    std::cerr << "sweepd: energy is not recorded: " << error.what() << '\n';
  }
}

}  // namespace sweepd::agent
