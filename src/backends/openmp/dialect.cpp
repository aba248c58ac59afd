// A kernel without `lanes` becomes one flat loop over its blocks. In any other, a block goes to a warp (GCC)
// or to a team (Clang), whose lanes or threads share each `lanes` loop.
#include "backends/openmp/dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "emit/printer.hpp"
#include "ir/passes/expand/expand.hpp"
#include "ir/passes/passes.hpp"

namespace offhand::backends::openmp {
namespace {

using ir::Code;

/// Clang's device runtime passes at most 32 values to a parallel region. Later slots are mapped as an array.
constexpr std::uint64_t most_scalars = 24;

constexpr int warp_lanes = 32;

constexpr const char* prelude = "typedef _Bool bool;\ntypedef unsigned long long u64;";

// Two things would each cost libgomp about a millisecond a launch. A `parallel` region calls the device's
// malloc in every team, so a team is one warp. And to map even one value it allocates, and so drops the
// stacks that it keeps between launches; so the values go through a variable that is already on the device.
constexpr const char* gcc_launch = R"(const u64 values[] = {{{}}};
#pragma omp critical(offhand_passed)
{{
__builtin_memcpy(passed, values, sizeof values);
#pragma omp target update device(device) to(passed)
}}
#pragma omp target device(device) thread_limit(1)
#pragma omp teams
{{
const long long first = passed[0], end = passed[1], seats = passed[2];
const u64 scratch = passed[3]{};
#pragma omp distribute{} dist_schedule(static, {}))";

constexpr const char* same_bits = R"(static inline __attribute__((always_inline)) {0} {1}({2} value) {{
  union {{ {2} from; {0} to; }} both = {{value}};
  return both.to;
}})";

constexpr const char* add_atomically = R"(static inline {0} {1}({0}* at, {0} amount) {{
  {0} old;
#pragma omp atomic capture
  {{ old = *at; *at += amount; }}
  return old;
}})";

constexpr const char* replace_atomically = R"(static inline {0} {1}({0}* at, {0} value) {{
  {0} old = *(volatile {0}*)at;
  while (value {2} old && !__atomic_compare_exchange_n(at, &old, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {{}}
  return old;
}})";

constexpr const char* swap_atomically = R"(static inline {0} {1}({0}* at, {0} old, {0} value) {{
  __atomic_compare_exchange_n(at, &old, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return old;
}})";

// GCC has no such swap of a narrower integer on a GPU. Allocations are whole words.
constexpr const char* swap_within_word = R"(static inline {0} {1}({0}* at, {0} old, {0} value) {{
  unsigned* word = (unsigned*)((u64)at & ~3ull);
  const unsigned shift = ((u64)at & 3) * 8;
  unsigned seen = *(volatile unsigned*)word;
  while (({0})(seen >> shift) == old &&
         !__atomic_compare_exchange_n(word, &seen, seen ^ (unsigned)(old ^ value) << shift, 0, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {{}}
  return seen >> shift;
}})";

bool has(const ir::Kernel& kernel, Code code) {
  return std::ranges::find(kernel.code, code, &ir::Instruction::code) != kernel.code.end();
}

/// Devices' maths libraries differ in accuracy, and need headers and packages of their own.
ir::Kernel without_maths(const ir::Kernel& kernel) {
  constexpr ir::expand::FloatUnit ieee{
      .fuses = true, .divides_exactly = true, .roots_exactly = true, .has_loose_exp = false};
  return ir::expand::expanded(kernel, {ieee, ieee});
}

class Dialect final : public emit::Printer {
 public:
  Dialect(const ir::Kernel& kernel, Family family)
      : Printer(kernel),
        family_(family),
        source_{.entry_name = "run_" + kernel.name, .has_lanes = has(kernel, Code::lanes)} {}

  Source source() {
    define(prelude);
    source_.text = print() + (family_ == Family::gcc ? "}\n}\n" : "}\n");
    return std::move(source_);
  }

 private:
  Text signature() override {
    const Text heading = fmt::format(
        "void {}(int device, const u64* arguments, long long first, long long end, long long seats, u64 "
        "scratch) {{\n{}",
        source_.entry_name, family_ == Family::gcc ? launch_by_gcc() : launch_by_clang());
    if (!source_.has_lanes && source_.scratch_bytes == 0)
      return heading + "\nfor (long long block = first; block < end; ++block)";
    define(fmt::format("#define OWN_SCRATCH (scratch + seat * {}ull)", source_.scratch_bytes));
    return heading +
           "\nfor (long long seat = 0; seat < seats; ++seat)"
           "\nfor (long long block = first + seat; block < end; block += seats)";
  }

  Text launch_by_gcc() {
    Text values = "first, end, seats, scratch";
    Text unpacking;
    int count = 4;
    for (const std::uint64_t index : scalars_) {
      values += fmt::format(", arguments[{}]", index);
      unpacking += fmt::format(", a{} = passed[{}]", index, count++);
    }
    define_on_device(fmt::format("static u64 passed[{}];", count));
    return fmt::format(gcc_launch, values, unpacking, source_.has_lanes ? "" : " simd",
                       source_.has_lanes ? 1 : warp_lanes);
  }

  Text launch_by_clang() const {
    Text unpacking;
    Text passed = source_.has_lanes ? "first, end, seats, scratch" : "first, end";
    for (const std::uint64_t index : scalars_) {
      unpacking += fmt::format("u64 a{0} = arguments[{0}];\n", index);
      passed += fmt::format(", a{}", index);
    }
    return fmt::format("{}#pragma omp target teams distribute{} device(device) firstprivate({}){}", unpacking,
                       source_.has_lanes ? "" : " parallel for", passed,
                       maps_arguments_ ? fmt::format(" map(to: arguments[0:{}])", kernel().slots) : "");
  }

  Text slot(std::uint64_t index) override {
    if (family_ == Family::clang && scalars_.size() >= most_scalars && !scalars_.contains(index)) {
      maps_arguments_ = true;
      return fmt::format("arguments[{}]", index);
    }
    scalars_.insert(index);
    return fmt::format("a{}", index);
  }

  Text reinterpret(DType to, DType from, const Text& value) override {
    const Text helper = fmt::format("as_{}", name_of(to));
    define_on_device(fmt::format(same_bits, type(to), helper, type(from)));
    return fmt::format("{}({})", helper, value);
  }

  void define_on_device(const Text& functions) {
    define(fmt::format("#pragma omp declare target\n{}\n#pragma omp end declare target", functions));
  }

  Text function(std::string_view stem, DType type) override {
    return "__builtin_" + Printer::function(stem, type);
  }

  /// What the lanes have in common may be larger than a runtime's stacks or its shared memory. And GCC would
  /// give all the lanes of a warp the same array where each needs its own.
  Text declare_memory(ir::Id memory) override {
    const ir::Instruction& it = kernel()[memory];
    const auto lanes = std::ranges::find(open_constructs(), Code::lanes,
                                         [this](ir::Id construct) { return kernel()[construct].code; });
    const bool is_in_lanes = lanes != open_constructs().end();
    if (it.code == Code::global || (family_ == Family::clang && (is_in_lanes || !source_.has_lanes)))
      return Printer::declare_memory(memory);
    const std::size_t bytes =
        (std::max<std::size_t>(it.immediate, 1) * size_of(it.type) + 127) & ~std::size_t{127};
    Text offset = std::to_string(source_.scratch_bytes);
    if (is_in_lanes) offset += fmt::format(" + (u64){} % {} * {}", name(*lanes), warp_lanes, bytes);
    source_.scratch_bytes += is_in_lanes ? warp_lanes * bytes : bytes;
    return fmt::format("{0}* {1} = ({0}*)(OWN_SCRATCH + {2})", type(emit::stored_type(it.type)), name(memory),
                       offset);
  }

  Text loop_hint(const ir::Instruction& it) override {
    if (it.code == Code::lanes)
      return family_ == Family::gcc ? fmt::format("#pragma omp simd safelen({})", warp_lanes)
                                    : "#pragma omp parallel for";
    if (!(it.flags & ir::unrolled)) return {};
    return fmt::format("#pragma GCC unroll {}", std::clamp<std::uint64_t>(it.immediate, 1, 64));
  }

  Text atomic(const ir::Instruction& it) {
    const Text helper = fmt::format("atomic{}_{}", static_cast<int>(it.code), name_of(it.type));
    const char* pattern = it.code == Code::atomic_add ? add_atomically : replace_atomically;
    if (it.code == Code::atomic_swap_if) pattern = size_of(it.type) < 4 ? swap_within_word : swap_atomically;
    define_on_device(fmt::format(fmt::runtime(pattern), type(it.type), helper,
                                 it.code == Code::atomic_minimum ? '<' : '>'));
    return fmt::format("{}(&{}[{}], {}{})", helper, name(it.a), name(it.b), name(it.c),
                       it.d == ir::none ? "" : ", " + name(it.d));
  }

  Text expression(const ir::Instruction& it) override {
    if (it.code >= Code::atomic_add && it.code <= Code::atomic_swap_if) return atomic(it);
    if (it.code == Code::block_index) return "block";
    // It would link under host offload, and fail only on a GPU.
    if (it.code == Code::maths)
      internal_error(fmt::format("kernel {} still calls a maths library", kernel().name));
    // GCC prints a product with no rounding mode, which lets NVIDIA's assembler contract it whatever the
    // flags say. Adding -0 changes no product, and leaves nothing to contract.
    if (it.code == Code::multiply && is_float(it.type) && family_ == Family::gcc) {
      return fmt::format("{}({}, {}, {})", function("fma", it.type), name(it.a), name(it.b),
                         cast(it.type, "-0.0"));
    }
    return Printer::expression(it);
  }

  /// The names that a `lanes` loop's body takes from outside it.
  std::set<Text> inputs_of(ir::Id lanes) {
    std::set<Text> inputs;
    int depth = 1;
    for (ir::Id id = lanes + 1; depth > 0; ++id) {
      const ir::Instruction& it = kernel()[id];
      const bool opens = it.code == Code::when || it.code == Code::loop || it.code == Code::repeat ||
                         it.code == Code::region;
      depth += opens - (it.code == Code::end);
      if (it.code == Code::block_index) inputs.insert("block");
      if (it.code == Code::leave) continue;
      for (const ir::Id operand : {it.a, it.b, it.c, it.d}) {
        if (operand == ir::none) continue;
        const Code source = kernel()[operand].code;
        if (source == Code::parameter || source == Code::global ||
            (operand < lanes && source != Code::literal))
          inputs.insert(name(operand));
      }
    }
    return inputs;
  }

  void statement(ir::Id id) override {
    const Code code = kernel()[id].code;
    if (family_ == Family::clang)
      return code == Code::lanes ? open_parallel_loop(id) : Printer::statement(id);
    const bool ends_lanes = code == Code::end && kernel()[open_constructs().back()].code == Code::lanes;
    Printer::statement(id);
    // GCC would let a lane that had no work load what follows before the others have stored it.
    if (ends_lanes) line(R"(__asm__ volatile("" ::: "memory");)");
  }

  /// Its inputs travel as one structure, since there may be any number of them.
  void open_parallel_loop(ir::Id id) {
    const std::set<Text> inputs = inputs_of(id);
    Text members;
    for (const Text& input : inputs) members += fmt::format(" __typeof__({0}) {0};", input);
    line(fmt::format("struct {{{} }} inputs{} = {{{}}};", members, id, fmt::join(inputs, ", ")));
    Printer::statement(id);
    for (const Text& input : inputs) line(fmt::format("__auto_type {0} = inputs{1}.{0};", input, id));
  }

  Family family_;
  Source source_;
  std::set<std::uint64_t> scalars_;
  bool maps_arguments_ = false;
};

}  // namespace

Source print_c(const ir::Kernel& kernel, Family family) {
  return Dialect(ir::run_passes(kernel, {{"expand", without_maths}, {"dce", ir::eliminate_dead_code}}),
                 family)
      .source();
}

}  // namespace offhand::backends::openmp
