#include "cluster/agent/decide/port_plan.hpp"

namespace sweepd::agent {
namespace {

bool fitsAt(const PortBlock& block, int number, PortRange range, const std::set<int>& avoided,
            PortPlan& plan) {
  return std::ranges::all_of(block.offsets, [&](int offset) {
    const int port = number + offset;
    const auto hasIt = [&](int64_t node) { return plan.portsByNode[node].contains(port); };
    return port <= range.last && !avoided.contains(port) &&
           std::ranges::none_of(block.nodes, hasIt);
  });
}

/// How many ports follow each other from the block's first.
int leadingRun(const PortBlock& block) {
  int length = 0;
  while (contains(block.offsets, length)) ++length;
  return length;
}

std::optional<PortPlan> planFrom(const std::vector<PortBlock>& blocks, PortRange range,
                                 const std::set<int>& avoided, int start) {
  const int size = range.last - range.first + 1;
  PortPlan plan;
  // One cursor serves all nodes, so numbers repeat only in a job that needs the whole range.
  int cursor = start;
  for (const auto& block : blocks) {
    const auto numberAtCursor = [&] { return range.first + cursor % size; };
    for (int tried = 0; !fitsAt(block, numberAtCursor(), range, avoided, plan); ++cursor) {
      if (++tried == size) return std::nullopt;
    }
    const int number = numberAtCursor();
    plan.numbers[block.name] = number;
    for (const int64_t node : block.nodes) {
      for (const int offset : block.offsets) plan.portsByNode[node].insert(number + offset);
    }
    cursor += leadingRun(block);
  }
  return plan;
}

}  // namespace

std::optional<PortPlan> planPorts(const std::vector<PortBlock>& blocks, PortRange range,
                                  const std::set<int>& avoided, size_t shift) {
  const auto start = static_cast<int>(shift % (range.last - range.first + 1));
  if (auto plan = planFrom(blocks, range, avoided, start)) return plan;
  // A start in the middle cuts a tight range in two.
  return planFrom(blocks, range, avoided, 0);
}

}  // namespace sweepd::agent
