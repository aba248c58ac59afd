#include "ir/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace offhand::ir {
namespace {

constexpr bool is_memory(Code code) {
  return code == Code::global || code == Code::shared || code == Code::local;
}

constexpr bool is_for_grid_only(Code code) {
  return code >= Code::thread_index || code == Code::shared || code == Code::load_vector ||
         code == Code::store_vector;
}

/// Walks the kernel once, with the stack of open constructs.
class Verifier {
 public:
  explicit Verifier(const Kernel& kernel) : kernel_(kernel), scope_of_(kernel.code.size()) {}

  std::optional<std::string> run() {
    for (Id id = 0; id < std::ssize(kernel_.code); ++id) {
      check_instruction(id);
      if (problem_ != nullptr) return fmt::format("%{}: {}", id, problem_);
    }
    if (open_.empty()) return std::nullopt;
    return fmt::format("%{}: it has no end", open_.back().id);
  }

 private:
  struct Construct {
    Id id;
    int scope;
    bool is_divided = false;
  };

  void expect(bool holds, const char* problem) {
    if (!holds && problem_ == nullptr) problem_ = problem;
  }

  void check_instruction(Id id) {
    const Instruction& it = kernel_[id];
    for (const Id operand : {it.a, it.b, it.c, it.d}) {
      if (operand == none) continue;
      expect(operand >= 0 && operand < id, "an operand comes after it");
      if (problem_ != nullptr) return;
      expect(is_open_[scope_of_[operand]], "an operand is out of scope");
    }
    expect(!is_half(it.type) && !is_complex(it.type), "kernels have no such type");
    expect(kernel_.model == Model::grid ? it.code != Code::lanes : !is_for_grid_only(it.code),
           "it belongs to the other model");
    check_operands(it);
    if (problem_ == nullptr) check_nesting(id);
  }

  DType value(Id id) {
    const Code code = id == none ? Code::end : kernel_[id].code;
    expect(has_result(code) && !is_memory(code) && code != Code::variable, "an operand is no value");
    return id == none ? DType::boolean : kernel_[id].type;
  }

  void values(DType type, std::initializer_list<Id> operands) {
    for (const Id operand : operands) expect(value(operand) == type, "its operands differ in type");
  }

  void element(const Instruction& it, Id memory, Id index) {
    expect(memory != none && is_memory(kernel_[memory].code) && kernel_[memory].type == it.type,
           "it needs a memory of its type");
    expect(is_integer(value(index)) && size_of(value(index)) >= 4, "an index is an integer of 32 or 64 bits");
  }

  void check_arithmetic(const Instruction& it) {
    switch (it.code) {
      case Code::negate:
      case Code::bit_not:
      case Code::count_bits:
      case Code::absolute:
      case Code::floor:
      case Code::ceil:
      case Code::trunc:
      case Code::round_even:
      case Code::sqrt:
      case Code::rsqrt: return values(it.type, {it.a});
      case Code::equal:
      case Code::not_equal:
      case Code::less:
      case Code::less_equal:
        expect(it.type == DType::boolean, "a comparison yields bool");
        return values(value(it.a), {it.b});
      case Code::select: values(DType::boolean, {it.a}); return values(it.type, {it.b, it.c});
      case Code::convert: return static_cast<void>(value(it.a));
      case Code::bitcast: return expect(size_of(value(it.a)) == size_of(it.type), "a bitcast changes size");
      case Code::half_to_float: return values(DType::uint16, {it.a});
      case Code::float_to_half:
      case Code::float_to_bfloat: return values(DType::float32, {it.a});
      case Code::fma: return values(it.type, {it.a, it.b, it.c});
      case Code::maths:
        return values(it.type, {it.a, arity_of(static_cast<Maths>(it.immediate)) > 1 ? it.b : it.a});
      default: return values(it.type, {it.a, it.b});
    }
  }

  void check_operands(const Instruction& it) {
    if (it.code >= Code::absolute && it.code <= Code::maths)
      expect(is_float(it.type), "it takes floats only");
    if (it.code >= Code::add && it.code <= Code::maths) return check_arithmetic(it);
    switch (it.code) {
      case Code::parameter:
      case Code::global: return expect(std::cmp_less(it.immediate, kernel_.slots), "there is no such slot");
      case Code::variable: return values(it.type, {it.a});
      case Code::set: values(it.type, {it.b}); [[fallthrough]];
      case Code::get:
        return expect(it.a != none && kernel_[it.a].code == Code::variable && kernel_[it.a].type == it.type,
                      "it needs a variable of its type");
      case Code::load: return element(it, it.a, it.b);
      case Code::load_vector:
      case Code::store_vector: element(it, it.c, it.d); return element(it, it.a, it.b);
      case Code::atomic_swap_if: values(it.type, {it.d}); [[fallthrough]];
      case Code::store:
      case Code::atomic_add:
      case Code::atomic_minimum:
      case Code::atomic_maximum:
        element(it, it.a, it.b);
        expect(it.a == none || (kernel_[it.a].flags & read_only) == 0, "it writes to read-only memory");
        return values(it.type, {it.c});
      case Code::when:
      case Code::ballot: return values(DType::boolean, {it.a});
      case Code::loop: return values(it.type, {it.a, it.b, it.c});
      case Code::lanes: return values(DType::int64, {it.a, it.b});
      case Code::shuffle: values(DType::uint32, {it.b}); return values(it.type, {it.a});
      case Code::match: return values(DType::uint32, {it.a});
      default: return;
    }
  }

  int open_scope() {
    is_open_.push_back(true);
    return static_cast<int>(is_open_.size()) - 1;
  }

  void check_nesting(Id id) {
    const Instruction& it = kernel_[id];
    if (it.code == Code::lanes) expect(lanes_ == none, "lanes do not nest");
    if (it.code == Code::set || it.code == Code::leave) expect(it.a > lanes_, "it reaches out of its lanes");
    if (it.code == Code::leave && it.a != none)
      expect(kernel_[it.a].code == Code::repeat || kernel_[it.a].code == Code::region,
             "it needs a repeat or a region");

    if (it.code == Code::lanes) lanes_ = id;
    if (opens_construct(it.code)) open_.push_back({id, open_scope()});
    scope_of_[id] = open_.empty() || is_visible_everywhere(it.code) ? 0 : open_.back().scope;
    if (it.code != Code::otherwise && it.code != Code::end) return;
    if (open_.empty()) return expect(false, "no construct is open");
    Construct& innermost = open_.back();
    is_open_[innermost.scope] = false;
    if (it.code == Code::otherwise) {
      expect(kernel_[innermost.id].code == Code::when && !innermost.is_divided, "it divides no `when`");
      innermost = {innermost.id, open_scope(), true};
      return;
    }
    if (innermost.id == lanes_) lanes_ = none;
    open_.pop_back();
  }

  const Kernel& kernel_;
  std::vector<int> scope_of_;
  std::vector<bool> is_open_ = {true};  ///< for each scope
  std::vector<Construct> open_;
  Id lanes_ = none;
  const char* problem_ = nullptr;
};

}  // namespace

std::optional<std::string> verify(const Kernel& kernel) { return Verifier(kernel).run(); }

}  // namespace offhand::ir
