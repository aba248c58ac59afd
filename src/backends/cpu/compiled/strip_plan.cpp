#include "backends/cpu/compiled/strip_plan.hpp"

#include <algorithm>

namespace offhand::backends::cpu {
namespace {

using ir::Code;
using ir::Id;

constexpr int most_repeated_instructions = 16;

bool iterates(Code code) { return code == Code::loop || code == Code::repeat; }

bool is_unrolled(const ir::Kernel& kernel, const ir::Instruction& loop) {
  return (loop.flags & ir::unrolled) && kernel[loop.a].code == Code::literal &&
         kernel[loop.b].code == Code::literal;
}

/// Whether an index is the lane's number plus values from before its loop.
bool is_consecutive(const ir::Kernel& kernel, const Divergence& divergence, Id index) {
  const auto is_fixed = [&](Id id) { return !divergence[id].in_lanes || kernel[id].code <= Code::parameter; };
  while (kernel[index].code == Code::add) {
    const Id a = kernel[index].a, b = kernel[index].b;
    if (divergence.is_uniform(a) == divergence.is_uniform(b) || !is_fixed(divergence.is_uniform(a) ? a : b)) {
      return false;
    }
    index = divergence.is_uniform(a) ? b : a;
  }
  return kernel[index].code == Code::lanes;
}

/// Whether a store in `lanes` is the only access to its global there, and so may be put off.
bool stands_alone(const ir::Kernel& kernel, const Divergence& divergence, Id store) {
  const Id lanes = divergence[store].parent;
  for (Id id = lanes + 1; id < divergence[lanes].end; ++id) {
    const Code code = kernel[id].code;
    if (id == store || (code != Code::load && code != Code::store && !is_atomic(code))) continue;
    const ir::Instruction& memory = kernel[kernel[id].a];
    if (memory.code != Code::global || (memory.flags & ir::read_only)) continue;
    if (code != Code::store || memory.immediate == kernel[kernel[store].a].immediate) return false;
  }
  return true;
}

/// The first store that a `lanes` makes in every lane, to consecutive elements of a global.
Id find_consecutive_store(const ir::Kernel& kernel, const Divergence& divergence, const StripPlan& plan,
                          Id lanes) {
  for (Id id = lanes + 1; id < divergence[lanes].end; ++id) {
    const ir::Instruction& it = kernel[id];
    if (it.code == Code::store && divergence[id].parent == lanes && kernel[it.a].code == Code::global &&
        plan[it.b].is_cheap && is_consecutive(kernel, divergence, it.b))
      return id;
  }
  return ir::none;
}

bool divides_integers(const ir::Instruction& it) {
  return (it.code == Code::divide || it.code == Code::remainder) && is_integer(it.type);
}

bool can_flatten(const ir::Kernel& kernel, const Divergence& divergence, Id when) {
  constexpr Id longest = 200;
  return divergence[when].end - when <= longest &&
         std::all_of(&kernel[when], &kernel[divergence[when].end], [](const ir::Instruction& it) {
           const bool branches = it.code == Code::when || it.code == Code::otherwise || it.code == Code::end;
           return branches || (it.code <= Code::set && it.code != Code::maths && !divides_integers(it));
         });
}

/// Whether a loop ends the region that its lanes leave, and a vector unit can run all of its body.
bool can_thin_out(const ir::Kernel& kernel, const Divergence& divergence, Id loop) {
  const Id around = divergence[loop].parent;
  if (kernel[around].code != Code::region || !divergence[around].divergent ||
      divergence[around].end != divergence[loop].end + 1)
    return false;
  return std::none_of(&kernel[loop + 1], &kernel[divergence[loop].end], [&](const ir::Instruction& it) {
    const bool is_wide = it.code == Code::multiply_high && size_of(it.type) == 8;
    const bool leaves_more = it.code == Code::leave && it.a != around;
    return divides_integers(it) || is_wide || leaves_more || iterates(it.code) ||
           (it.code >= Code::load && it.code < Code::when);
  });
}

}  // namespace

StripPlan::StripPlan(const ir::Kernel& kernel, const Divergence& divergence) : facts(kernel.code.size()) {
  const Id size = static_cast<Id>(kernel.code.size());
  std::vector<int> cost(size);
  std::vector<bool> sheds_lanes(size), carries(size), gains(size);

  for (Id id = 0; id < size; ++id) {
    const ir::Instruction& it = kernel[id];
    if (divergence[id].spread == Spread::affine) {
      cost[id] =
          std::min(most_repeated_instructions + 1, 1 + cost[it.a] + (it.b == ir::none ? 0 : cost[it.b]));
      facts[id].is_cheap = cost[id] <= most_repeated_instructions;
    }
    if (!divergence[id].in_lanes) continue;
    const Id parent = divergence[id].parent;

    if (it.code == Code::leave) {
      bool divergent = false;
      for (Id around = parent; around != it.a; around = divergence[around].parent) {
        divergent = divergent || divergence[around].divergent;
        facts[around].is_left = true;
        sheds_lanes[around] = sheds_lanes[around] || divergent;
      }
    } else if (it.code == Code::set && !divergence.is_uniform(it.a)) {
      for (Id around = parent; around > it.a; around = divergence[around].parent) carries[around] = true;
    } else if (it.code == Code::maths && !divergence.is_uniform(id)) {
      gains[parent] = true;
    } else if (it.code == Code::store && kernel[parent].code == Code::lanes &&
               (kernel[it.a].flags & ir::streaming) && size_of(it.type) >= 2 && facts[it.b].is_cheap &&
               is_consecutive(kernel, divergence, it.b) && stands_alone(kernel, divergence, id)) {
      gains[parent] = facts[id].streams = true;
    } else if (it.code == Code::end && kernel[parent].code != Code::lanes) {
      // A loop gains when each round waits for the last, as many lanes then fill the wait.
      // Lanes that loop apart, or that check an index of their own on each round, do best one at a time.
      if (iterates(kernel[parent].code) && divergence[parent].divergent) {
        gains[parent] = false;
      } else if (iterates(kernel[parent].code) && carries[parent] && !is_unrolled(kernel, kernel[parent]) &&
                 (!sheds_lanes[parent] || can_thin_out(kernel, divergence, parent))) {
        gains[parent] = true;
        facts[parent].thins_out = sheds_lanes[parent];
      }
      if (gains[parent]) gains[divergence[parent].parent] = true;
    }
  }

  // Only elementwise kernels, which have one pass, are bound by their stores.
  const bool is_one_pass = std::ranges::count(kernel.code, Code::lanes, &ir::Instruction::code) == 1;
  for (Id id = 0; id < size; ++id) {
    const Code code = kernel[id].code;
    if (code == Code::lanes) {
      facts[id].lifted = gains[id];
      if (is_one_pass && !gains[id])
        facts[id].aligned_store = find_consecutive_store(kernel, divergence, *this, id);
    } else if (opens_construct(code) && divergence[id].in_lanes && facts[divergence[id].parent].lifted) {
      facts[id].lifted = !divergence[id].divergent || (!iterates(code) && (gains[id] || facts[id].is_left));
      facts[id].is_flat = !facts[id].lifted && code == Code::when && can_flatten(kernel, divergence, id);
    }
  }
}

}  // namespace offhand::backends::cpu
