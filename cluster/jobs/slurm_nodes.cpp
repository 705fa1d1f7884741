#include "cluster/jobs/slurm_nodes.hpp"

#include "cluster/jobs/slurm_output.hpp"

namespace sweepd::slurm {
namespace {

constexpr size_t kNodeColumns = 6;

/// A node that is powered down for want of work, or in a state that sweepd does not know, is
/// usable.
NodeState nodeStateNamed(const std::string& text) {
  const auto startsWithAny = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names,
                               [&](std::string_view name) { return text.starts_with(name); });
  };
  const bool isSilent = text.ends_with('*');
  if (isSilent || startsWithAny({"down", "fail", "inval", "future"})) return NodeState::Down;
  const bool isInMaintenance = text.ends_with('$');
  if (isInMaintenance || startsWithAny({"drain", "maint", "reboot"})) return NodeState::Drained;
  return NodeState::Usable;
}

ListedNode listedNodeIn(const Strings& cells) {
  const std::string& stateText = cells[3];
  NodeCondition condition{cells[0], nodeStateNamed(stateText)};
  if (condition.state != NodeState::Usable) {
    const std::string reason = join({cells.begin() + kNodeColumns - 1, cells.end()}, "|");
    condition.reason = reason == "none" ? stateText : reason;
  }
  return {.condition = condition,
          .partition = replaceAll(cells[1], "*", ""),
          .partitionIsDefault = cells[1].ends_with('*'),
          .partitionIsUp = cells[2] == "up",
          .gres = cells[4]};
}

}  // namespace

std::vector<ListedNode> parseNodes(const std::string& listing) {
  std::vector<ListedNode> nodes;
  for (const auto& line : split(listing, '\n')) {
    const Strings cells = split(line, '|');
    if (cells.size() >= kNodeColumns) nodes.push_back(listedNodeIn(cells));
  }
  return nodes;
}

std::vector<Maintenance> parseMaintenance(const std::string& listing) {
  std::vector<Maintenance> reservations;
  for (const auto& line : split(listing, '\n')) {
    std::map<std::string, std::string> values;
    for (const auto& word : words(line)) {
      const size_t equals = word.find('=');
      values.emplace(word.substr(0, equals), word.substr(equals + 1));
    }
    if (!contains(split(values["Flags"], ','), "MAINT")) continue;
    reservations.push_back({.name = values["ReservationName"],
                            .startsAt = timeIn(values["StartTime"]),
                            .endsAt = timeIn(values["EndTime"]),
                            .nodes = expandHostList(values["Nodes"])});
  }
  return reservations;
}

}  // namespace sweepd::slurm
