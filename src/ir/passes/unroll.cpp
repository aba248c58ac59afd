#include "ir/passes/passes.hpp"
#include "ir/rewriter.hpp"

namespace offhand::ir {
namespace {

/// In a longer body, the test and the jump are a small part of a round.
constexpr int longest_body = 12;

class Unroller {
 public:
  Unroller(const Kernel& kernel, int rounds) : kernel_(kernel), rounds_(rounds), out_(kernel) {}

  Kernel run() {
    for (Id at = 0; at < std::ssize(kernel_.code); ++at) {
      if (const Id end = end_of_short_loop(at); end != none) {
        unroll(at, end);
        at = end;
      } else {
        copy(at);
      }
    }
    return out_.finish();
  }

 private:
  /// None unless a loop opens here that counts by one, has no hint and holds a little straight code.
  Id end_of_short_loop(Id loop) const {
    const Instruction& it = kernel_[loop];
    if (it.code != Code::loop || (it.flags & unrolled) || size_of(it.type) < 4) return none;
    if (kernel_[it.c].code != Code::literal || kernel_[it.c].immediate != 1) return none;
    int length = 0;
    for (Id at = loop + 1; length <= longest_body; ++at) {
      const Code code = kernel_[at].code;
      if (code == Code::end) return at;
      if (code >= Code::when) break;
      length += !is_visible_everywhere(code) && code != Code::get && code != Code::set;
    }
    return none;
  }

  void copy(Id at) {
    if (!is_visible_everywhere(kernel_[at].code) || !out_.value_of(at)) out_.copy(at);
  }

  void unroll(Id loop, Id loop_end) {
    const auto run_round = [&](Value counter) {
      out_.replace(loop, counter);
      for (Id at = loop + 1; at < loop_end; ++at) copy(at);
    };
    const Value begin = out_.value_of(kernel_[loop].a);
    const Value end = out_.value_of(kernel_[loop].b);
    const DType bits = size_of(end.type()) == 8 ? DType::uint64 : DType::uint32;
    const Value left_over = (end.to(bits) - begin.to(bits)) % rounds_;
    const Value middle = select(begin < end, end - left_over.to(end.type()), begin);
    const auto run_rounds = [&](Value first) {
      for (int round = 0; round < rounds_; ++round) run_round(first + round);
    };
    out_.loop(begin, middle, rounds_, run_rounds, 1);
    out_.loop(middle, end, 1, run_round);
  }

  const Kernel& kernel_;
  int rounds_;
  Rewriter out_;
};

}  // namespace

Kernel unroll_short_loops(const Kernel& kernel, int rounds) { return Unroller(kernel, rounds).run(); }

}  // namespace offhand::ir
