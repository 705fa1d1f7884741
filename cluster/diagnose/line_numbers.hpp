#pragma once

#include <optional>
#include <string_view>

/// Readers of the figures in single log lines. Each takes the line in lower case.
namespace sweepd {

/// The first number that directly follows `marker`.
std::optional<double> numberAfter(std::string_view line, std::string_view marker);

/// "(272.43/287.98 GiB)": with so much free, the recipe asked for too much and no stranger is to
/// blame.
bool showsNearlyAllMemoryFree(std::string_view line);
/// Whether PyTorch's out-of-memory message names other processes that hold much of the device.
bool showsStrangerOnDevice(std::string_view line);
bool showsHardwareXid(std::string_view line);
/// Of a progress bar that ends in "12.3s/it"; 0 for any other line.
double secondsPerItem(std::string_view line);

}  // namespace sweepd
