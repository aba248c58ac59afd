#include "backends/cpu/interpreter/program.hpp"

#include <algorithm>
#include <map>

namespace offhand::backends::cpu {
namespace {

using Kind = Storage::Kind;

constexpr int most_lanes = 512;
/// Registers should leave room in the first-level cache for the data that flows through them.
constexpr std::size_t register_budget = 20 << 10;
constexpr std::size_t lane_local_budget = 256 << 10;

std::size_t whole_lines(std::size_t bytes) { return (bytes + 63) & ~std::size_t{63}; }

/// For each slot, the last step at which its value may still be needed.
std::vector<int> last_uses(const std::vector<Step>& steps, std::size_t slots) {
  std::vector<int> first(slots, -1), last(slots, -1);
  for (int at = 0; at < std::ssize(steps); ++at) {
    const Step& step = steps[at];
    for (const int slot : {step.in[0].slot, step.in[1].slot, step.in[2].slot, step.in[3].slot, step.result}) {
      if (slot < 0) continue;
      if (first[slot] < 0) first[slot] = at;
      last[slot] = at;
    }
    if (step.jump >= 0) continue;
    const int top = at + step.jump;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (first[slot] < top && last[slot] >= top) last[slot] = at;
    }
  }
  return last;
}

/// Gives each step the offset of its result's storage, from `start` on, and returns where they end.
std::size_t place(Program& program, const std::vector<Storage>& storage, const std::vector<int>& last_use,
                  std::size_t start) {
  const std::size_t padded_width = std::max(program.width, group_lanes);
  std::vector<std::size_t> offsets(storage.size());
  std::multimap<int, std::pair<std::size_t, std::size_t>> busy;  // By last use: a size and an offset.
  std::map<std::size_t, std::vector<std::size_t>> idle;          // By size.
  std::size_t end = start;

  for (int at = 0; at < std::ssize(program.steps); ++at) {
    for (; !busy.empty() && busy.begin()->first < at; busy.erase(busy.begin())) {
      const auto [bytes, offset] = busy.begin()->second;
      idle[bytes].push_back(offset);
    }
    Step& step = program.steps[at];
    if (step.result < 0 || storage[step.result].kind == Kind::nothing) continue;
    std::size_t& offset = offsets[step.result];
    if (offset == 0) {
      const auto [kind, each] = storage[step.result];
      const std::size_t copies = kind == Kind::wide_register     ? padded_width
                                 : kind == Kind::narrow_register ? group_lanes
                                 : kind == Kind::lane_local      ? program.width
                                                                 : 1;
      const std::size_t bytes = whole_lines(each * copies);
      std::vector<std::size_t>& spare = idle[bytes];
      if (spare.empty()) {
        offset = end;
        end += bytes;
      } else {
        offset = spare.back();
        spare.pop_back();
      }
      busy.insert({last_use[step.result], {bytes, offset}});
    }
    step.offset = offset;
  }
  return end;
}

}  // namespace

void lay_out(Program& program, const std::vector<Storage>& storage) {
  std::size_t lane_local_bytes = 0, common_local_bytes = 0;
  for (const auto [kind, bytes] : storage) {
    if (kind == Kind::lane_local) lane_local_bytes += bytes;
    if (kind == Kind::common_local) common_local_bytes += bytes;
  }
  program.width = most_lanes;
  while (program.width > 1 && lane_local_bytes * program.width > lane_local_budget) program.width /= 2;

  const std::vector<int> last_use = last_uses(program.steps, storage.size());
  program.parked_offset = whole_lines(8 * storage.size());
  for (;; program.width /= 2) {
    const std::size_t start = program.parked_offset + 2 * std::max(program.width, group_lanes);
    program.scratch_bytes = place(program, storage, last_use, start);
    if (program.width <= 128 || program.scratch_bytes - start <= register_budget + common_local_bytes) return;
  }
}

Program::Progress Program::run(const std::uint64_t* argument_block, std::int64_t begin, std::int64_t end,
                               std::byte* scratch, const std::atomic<bool>& switches, Exits exits) const {
  auto* slots = reinterpret_cast<std::uint64_t*>(scratch);
  std::copy(constants.begin(), constants.end(), std::copy_n(argument_block, arguments, slots));
  Frame frame{scratch, reinterpret_cast<std::uint16_t*>(scratch + parked_offset), width, exits};
  std::fill_n(frame.parked, width, 0);
  std::int64_t taken = 0, block = begin;
  for (; block < end && !switches; ++block) {
    frame.set(block_slot, block);
    for (const Step* step = steps.data(); step; ++taken) step = step->action(step, frame);
    if (frame.gave_up) break;
  }
  return {block, taken};
}

}  // namespace offhand::backends::cpu
