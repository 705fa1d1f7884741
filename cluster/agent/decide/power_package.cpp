#include "cluster/agent/decide/power_package.hpp"

#include <fmt/format.h>

#include <set>

namespace sweepd::agent {
namespace {

constexpr double kLongestGapSeconds = 3;

struct Device {
  std::string host;
  int64_t index = 0;
  std::string uuid;
  const PoweredGpus* owner = nullptr;
  std::vector<double> times;
  std::vector<double> watts;
  bool isOfNvidia = true;
};

double unixSeconds(Time time) {
  return static_cast<double>(time.time_since_epoch().count()) / 1000;
}

Device deviceOf(const PoweredGpus& owner, int64_t gpu, const NodePower& node) {
  Device device{.host = node.name, .index = gpu, .owner = &owner};
  for (const auto& sample : node.samples) {
    if (sample.gpu != gpu) continue;
    // amd-smi's reading names no UUID.
    device.isOfNvidia = !sample.uuid.empty();
    device.uuid = device.isOfNvidia ? sample.uuid : fmt::format("{}-gpu{}", node.name, gpu);
    device.times.push_back(unixSeconds(sample.at));
    device.watts.push_back(sample.watts);
  }
  return device;
}

/// Nothing unless there are samples on both sides of the interval.
std::optional<double> longestGap(const std::vector<double>& times, double start, double end) {
  const auto afterStart = std::ranges::upper_bound(times, start);
  const auto last = std::ranges::lower_bound(times, end);
  if (afterStart == times.begin() || last == times.end()) return std::nullopt;
  double longest = 0;
  for (auto later = afterStart; later <= last; ++later) {
    longest = std::max(longest, *later - *(later - 1));
  }
  return longest;
}

Json judgeWindow(const std::string& file, const Json& window, const std::vector<Device>& devices) {
  const double start = numberOf(window, "benchmark_start_time_unix").value_or(0);
  const double end = numberOf(window, "benchmark_end_time_unix").value_or(0);
  std::set<std::string> faults;
  Json gaps = Json::object();
  for (const auto& device : devices) {
    const auto gap = longestGap(device.times, start, end);
    if (!gap) faults.emplace("measurement_window_not_bracketed");
    if (gap > kLongestGapSeconds) faults.emplace("sample_gap_exceeded");
    gaps[device.host + "/" + device.uuid] = gap.value_or(0);
  }
  if (field(window, "status") != "completed") faults = {"measurement_window_incomplete"};
  return {{"benchmark_type", field(window, "benchmark_type")},
          {"concurrency", field(window, "concurrency")},
          {"window_file", "windows/" + file},
          {"power_coverage_valid", faults.empty()},
          {"reason_codes", faults},
          {"per_device_max_sample_gap_seconds", faults.empty() ? gaps : Json::object()}};
}

void addWindows(Json& manifest, const std::map<std::string, Json>& windows,
                const std::vector<Device>& devices) {
  Json expected = Json::array();
  Json verdicts = Json::array();
  bool areValid = !windows.empty();
  for (const auto& [file, window] : windows) {
    expected.push_back({{"benchmark_type", field(window, "benchmark_type")},
                        {"concurrency", field(window, "concurrency")}});
    verdicts.push_back(judgeWindow(file, window, devices));
    areValid = areValid && isTrue(verdicts.back(), "power_coverage_valid");
  }
  manifest.update({{"expected_windows", expected},
                   {"window_validations", verdicts},
                   {"publication_valid", areValid}});
}

void addDevices(Json& manifest, const std::vector<Device>& devices) {
  Json expected = Json::array();
  Json observed = Json::array();
  std::set<double> times;
  size_t rows = 0;
  for (const auto& device : devices) {
    const Json assignment{{"worker_role", device.owner->role},
                          {"worker_index", device.owner->worker},
                          {"worker_process", 0},
                          {"het_group", nullptr}};
    expected.push_back({{"hostname", device.host},
                        {"gpu_index", device.index},
                        {"assignments", Json::array({assignment})}});
    if (device.times.empty()) continue;
    observed.push_back({{"hostname", device.host},
                        {"gpu_index", device.index},
                        {"gpu_uuids", Strings{device.uuid}},
                        {"first_sample_time_unix", device.times.front()},
                        {"last_sample_time_unix", device.times.back()}});
    times.insert(device.times.begin(), device.times.end());
    rows += device.times.size();
  }
  manifest.update({{"started_at_unix", times.empty() ? 0 : *times.begin()},
                   {"stopped_at_unix", times.empty() ? 0 : *times.rbegin()},
                   {"scrape_count", times.size()},
                   {"sample_row_count", rows},
                   {"expected_devices", expected},
                   {"observed_devices", observed}});
}

/// The processor takes only this `producer`, and for NVIDIA only DCGM's name of the board's power,
/// which is the driver's reading that nvidia-smi prints too. So `sampled_by` says who really read
/// it.
Json describeSource(bool isOfNvidia) {
  const std::string tool = isOfNvidia ? "nvidia-smi" : "amd-smi";
  return {{"schema_version", 1},
          {"producer", "srt-slurm.dcgm-power"},
          {"producer_git_commit", kNoPowerProducerCommit},
          {"sampled_by", "sweepd-agent " SWEEPD_VERSION " with " + tool},
          {"source_metric", isOfNvidia ? "DCGM_FI_DEV_POWER_USAGE" : "amd-smi socket_power"},
          {"power_scope", isOfNvidia ? "gpu_device_board_as_reported_by_dcgm"
                                     : "gpu_socket_as_reported_by_amd_smi"},
          {"dcgm_exporter", {{"container_image_resolved", "none: sweepd read " + tool}}},
          {"unit", "W"},
          {"timestamp_source", "head_node_unix_clock"},
          {"sample_interval_seconds", 1.0},
          {"request_timeout_seconds", 10.0},
          {"status", "complete"},
          {"reason_codes", Json::array()},
          {"artifact_errors", Json::array()}};
}

std::string csvOf(const std::vector<Device>& devices) {
  std::string csv =
      "schema_version,timestamp_unix,scrape_seq,hostname,gpu_index,gpu_uuid,power_w\n";
  for (const auto& device : devices) {
    for (size_t i = 0; i < device.times.size(); ++i) {
      csv += fmt::format("1,{},{},{},{},{},{}\n", device.times[i], i, device.host, device.index,
                         device.uuid, device.watts[i]);
    }
  }
  return csv;
}

}  // namespace

PowerPackage packagePower(const RecipeSpec& recipe, const std::vector<NodePower>& nodes,
                          const std::map<std::string, Json>& windows) {
  std::vector<Device> devices;
  for (const auto& owner : recipe.powered) {
    for (const int64_t gpu : owner.gpus) {
      devices.push_back(deviceOf(owner, gpu, nodes.at(owner.node)));
    }
  }
  std::ranges::sort(devices, {},
                    [](const Device& device) { return std::tie(device.host, device.index); });

  Json manifest = describeSource(std::ranges::all_of(devices, &Device::isOfNvidia));
  manifest["required"] = recipe.requiresPower;
  addDevices(manifest, devices);
  addWindows(manifest, windows, devices);
  return {csvOf(devices), std::move(manifest)};
}

}  // namespace sweepd::agent
