#include "lower/merging.hpp"

#include <algorithm>
#include <numeric>

#include "ir/passes/expand/expand.hpp"
#include "ir/rewriter.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::lower {
namespace {

using ir::Code;

// One kernel stays quick to compile, and its arguments fit in any device's fast path for them.
constexpr std::size_t most_parts = 16;
constexpr std::size_t most_instructions = 4000;
constexpr int most_slots = 480;
constexpr int most_barriers = 24;

/// A block takes about a microsecond for each of a kernel's that it stands in for, and a launch about three.
constexpr std::int64_t most_blocks_in_turn = 4;
constexpr double most_work_in_turn = 1 << 17;

int shared_bytes_of(const ir::Kernel& kernel) {
  int bytes = 0;
  for (const ir::Instruction& it : kernel.code)
    bytes +=
        it.code == Code::shared
            ? static_cast<int>(ceil_divide(static_cast<std::int64_t>(it.immediate) * size_of(it.type), 16)) *
                  16
            : 0;
  return bytes;
}

/// Not those whose blocks wait for each other, that can be stopped, or that are tuned to their registers.
bool can_merge(const Launch& launch) {
  const auto is_own = [](const ir::Instruction& it) {
    return it.code == Code::fence ||
           (it.code == Code::global && (it.flags & ir::coherent) != 0 && (it.flags & ir::write_once) == 0);
  };
  return launch.work < runtime::unbounded_work && launch.kernel.resident_blocks == 0 &&
         launch.blocks < INT32_MAX / std::int64_t{most_parts} &&
         std::ranges::none_of(launch.kernel.code, is_own);
}

class Merger {
 public:
  Merger(std::span<const int> buffer_of, const ir::Target& target) : buffer_of_(buffer_of), target_(target) {}

  // Every part is taken to write the one value that all its slots name.
  Chain chain(std::span<const ir::Kernel* const> kernels) const {
    std::vector<Launch> parts;
    for (const ir::Kernel* kernel : kernels) {
      parts.push_back({.kernel = *kernel,
                       .bindings = std::vector<Binding>(kernel->slots, {.value = 0}),
                       .accesses = {access_of(0, DType::uint8, {}, true)}});
    }
    parts.resize(count_fitting(parts, true));
    return {parts.empty() ? ir::Kernel{} : merge(parts, true).kernel, parts.size()};
  }

  std::vector<Launch> run(std::vector<Launch> launches) const {
    std::vector<int> levels(launches.size());
    for (std::size_t later = 0; later < launches.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (levels[earlier] >= levels[later] && conflict(launches[earlier], launches[later]))
          levels[later] = levels[earlier] + 1;
      }
    }
    std::vector<std::vector<Launch>> by_level(launches.empty() ? 0 : std::ranges::max(levels) + 1);
    for (std::size_t at = 0; at < launches.size(); ++at)
      by_level[levels[at]].push_back(std::move(launches[at]));

    std::vector<Launch> levelled;
    for (std::vector<Launch>& level : by_level) {
      // Like parts then make like kernels, and the large one, with no tail of slow blocks behind it, comes
      // last.
      std::ranges::stable_sort(level, {}, [](const Launch& launch) {
        return std::tuple(launch.kernel.threads, launch.blocks >= 1 << 9, launch.kernel.code.size());
      });
      merge_runs(std::move(level), false, levelled);
    }
    std::vector<Launch> merged;
    merge_runs(std::move(levelled), true, merged);
    return merged;
  }

 private:
  int buffer(int value) const { return value < std::ssize(buffer_of_) ? buffer_of_[value] : value; }

  bool conflict(const Launch& first, const Launch& second) const {
    for (const BufferAccess& left : first.accesses) {
      for (const BufferAccess& right : second.accesses) {
        if ((left.writes || right.writes) && buffer(left.value) == buffer(right.value) &&
            (left.dtype != right.dtype || graph::overlap(left.layout, right.layout)))
          return true;
      }
    }
    return false;
  }

  /// Such a kernel will grow many times over.
  bool is_emulated(const Launch& launch) const {
    return target_.emulates_float64 && ir::expand::has_float64(launch.kernel);
  }

  std::size_t count_fitting(std::span<const Launch> launches, bool in_turn) const {
    std::size_t count = 0, instructions = 0;
    int slots = 0, shared_bytes = 0;
    std::int64_t barriers = 0;
    for (const Launch& next : launches.first(std::min(launches.size(), most_parts))) {
      instructions += next.kernel.code.size();
      slots += next.kernel.slots + 1;
      shared_bytes += shared_bytes_of(next.kernel);
      barriers +=
          std::ranges::count(next.kernel.code, Code::barrier, &ir::Instruction::code) + (in_turn ? 1 : 0);
      if (instructions > most_instructions || barriers > most_barriers || slots > most_slots ||
          shared_bytes > target_.shared_bytes || next.kernel.threads != launches[0].kernel.threads ||
          !can_merge(next) || is_emulated(next) || (in_turn && !is_tiny(next, target_)))
        break;
      ++count;
    }
    return count;
  }

  void merge_runs(std::vector<Launch> launches, bool in_turn, std::vector<Launch>& merged) const {
    for (std::span<Launch> rest = launches; !rest.empty();) {
      const std::size_t count = count_fitting(rest, in_turn);
      merged.push_back(count > 1 ? merge(rest.first(count), in_turn) : std::move(rest[0]));
      rest = rest.subspan(std::max<std::size_t>(count, 1));
    }
  }

  Launch merge(std::span<const Launch> parts, bool in_turn) const {
    const ir::Kernel& model = parts.back().kernel;
    ir::Builder out(model.name, model.model, model.threads);
    Launch whole{.blocks = in_turn ? 1 : 0};
    for (const Launch& part : parts) {
      whole.work += part.work;
      whole.accesses.insert(whole.accesses.end(), part.accesses.begin(), part.accesses.end());
    }
    const ir::Value block = out.block_index();
    ir::Value first = block.like(0);
    for (const Launch& part : parts) {
      whole.blocks += in_turn ? 0 : part.blocks;
      whole.bindings.push_back({.word = in_turn ? part.blocks : whole.blocks});
      const ir::Value end = out.parameter(block.type(), out.add_slot());
      if (in_turn) {
        const bool has_barriers = model.model == ir::Model::grid;
        out.loop(
            0, end, 1,
            [&](ir::Value own) {
              copy(out, whole, part, own, true);
              if (has_barriers && shared_bytes_of(part.kernel) > 0) out.statement(Code::barrier);
            },
            has_barriers ? 1 : 0);
        if (has_barriers && &part != &parts.back()) out.statement(Code::barrier);
      } else {
        out.when((block >= first) & (block < end), [&] { copy(out, whole, part, block - first, false); });
        first = end;
      }
    }
    whole.kernel = out.finish();
    return whole;
  }

  void copy(ir::Builder& out, Launch& whole, const Launch& part, ir::Value block, bool in_turn) const {
    const int first_slot = out.kernel().slots;
    for (const Binding& binding : part.bindings) {
      whole.bindings.push_back(binding);
      out.add_slot();
    }
    const auto is_written = [&](const Binding& binding) {
      return std::ranges::any_of(whole.accesses, [&](const BufferAccess& access) {
        return access.writes && buffer(access.value) == buffer(binding.value);
      });
    };
    std::vector<ir::Id> renamed;
    for (ir::Instruction it : part.kernel.code) {
      for (ir::Id* operand : {&it.a, &it.b, &it.c, &it.d})
        *operand = *operand == ir::none ? ir::none : renamed[*operand];
      if (it.code == Code::global && in_turn && (it.flags & (ir::read_only | ir::streaming)) != 0 &&
          is_written(part.bindings[it.immediate]))
        it.flags &= ~(ir::read_only | ir::streaming);
      if (it.code == Code::global || it.code == Code::parameter) it.immediate += first_slot;
      renamed.push_back(it.code == Code::block_index ? block.id : out.append(it).id);
    }
  }

  std::span<const int> buffer_of_;
  const ir::Target& target_;
};

}  // namespace

void append(Program& whole, Program next, int values) {
  const auto renumber = [&, first = static_cast<int>(whole.scratch_bytes.size())](int& value) {
    value += value >= values ? first : 0;
  };
  for (int value : next.zeroed) {
    renumber(value);
    whole.zeroed.push_back(value);
  }
  for (Launch& launch : next.launches) {
    for (Binding& binding : launch.bindings) renumber(binding.value);
    for (BufferAccess& access : launch.accesses) renumber(access.value);
    whole.launches.push_back(std::move(launch));
  }
  whole.scratch_bytes.insert(whole.scratch_bytes.end(), next.scratch_bytes.begin(), next.scratch_bytes.end());
}

bool is_tiny(const Launch& launch, const ir::Target& target) {
  // On a GPU, a task is a single thread.
  const bool is_wide = target.model == ir::Model::tasks && target.processors > 1;
  return launch.blocks <= most_blocks_in_turn * (target.model == ir::Model::tasks ? 4 : 1) &&
         launch.work <= (is_wide ? 1 << 8 : most_work_in_turn);
}

bool can_chain(const Launch& launch) {
  return can_merge(launch) && launch.kernel.code.size() <= most_instructions / 2;
}

Chain chain(std::span<const ir::Kernel* const> kernels, const ir::Target& target) {
  return Merger({}, target).chain(kernels);
}

void add_guard(Launch& launch) {
  ir::Rewriter out(launch.kernel);
  launch.bindings.push_back({.source = Binding::Source::control});
  out.when(out.global(DType::int64, out.add_slot()).load(0) >= 0, [&] {
    for (ir::Id id = 0; id < out.source_size(); ++id) out.copy(id);
  });
  launch.kernel = out.finish();
}

void merge_launches(Program& program, std::span<const int> buffer_of, const ir::Target& target) {
  if (program.launches.size() > 1)
    program.launches = Merger(buffer_of, target).run(std::move(program.launches));
}

}  // namespace offhand::lower
