#include "backends/cuda/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "emit/printer.hpp"

namespace offhand::backends::cuda {
namespace {

using emit::bits_type;
using emit::stored_type;
using ir::Code;

// The hardware swaps whole words, so this retries while the element's neighbours change. Inlined in
// another loop of swaps, it can keep NVRTC 13.0 compiling for ever.
constexpr const char* narrow_swap = R"(template <class T>
__device__ __noinline__ T narrow_swap_if(T* element, T expected, T desired) {
  const unsigned offset = (unsigned long long)element & 3;
  unsigned* word = (unsigned*)((char*)element - offset);
  const unsigned shift = 8 * offset, mask = (unsigned)(T)~0u << shift;
  for (unsigned seen = *(volatile unsigned*)word;;) {
    const unsigned others = seen & ~mask;
    seen = atomicCAS(word, others | (unsigned)expected << shift, others | (unsigned)desired << shift);
    if ((seen & ~mask) == others) return (T)(seen >> shift);
  }
})";

// CUDA's own overflows when one side is the largest double and the other tiny.
constexpr const char* safe_hypot = R"(__device__ __forceinline__ double safe_hypot(double a, double b) {
  a = fabs(a), b = fabs(b);
  return b < a * 0x1p-54 ? a : a < b * 0x1p-54 ? b : hypot(a, b);
})";

/// How one vector access is held in registers: as one, two or four words.
struct Packing {
  explicit Packing(const ir::Instruction& move)
      : element_bytes(size_of(move.type)), elements(static_cast<int>(move.immediate)) {
    const int bytes = element_bytes * elements;
    word = element_bytes == 8 ? DType::uint64
           : bytes >= 4       ? DType::uint32
           : bytes == 2       ? DType::uint16
                              : DType::uint8;
    words = bytes / size_of(word);
  }

  int elements_per_word() const { return elements / words; }
  std::string word_name(int index) const { return words == 1 ? "w" : fmt::format("w.{}", "xyzw"[index]); }

  int element_bytes;
  int elements;
  DType word;
  int words;
};

class Dialect final : public emit::Printer {
 public:
  Dialect(const ir::Kernel& kernel, int architecture) : Printer(kernel), architecture_(architecture) {}

 private:
  Text signature() override {
    const bool by_value = passes_by_value(kernel().slots);
    if (by_value)
      define(fmt::format("struct Arguments {{ unsigned long long slots[{}]; }};", kernel().slots));
    Text bounds = std::to_string(kernel().threads);
    if (kernel().resident_blocks > 0) bounds += fmt::format(", {}", kernel().resident_blocks);
    return fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}(unsigned first_block, {})",
                       bounds, kernel().name,
                       by_value ? "const Arguments arguments" : "unsigned long long arguments");
  }

  Text slot(std::uint64_t index) override {
    if (passes_by_value(kernel().slots)) return fmt::format("arguments.slots[{}]", index);
    return fmt::format("((const unsigned long long*)__cvta_global_to_generic(arguments))[{}]", index);
  }

  Text reinterpret(DType to, DType from, const Text& value) override {
    if (to == DType::float32) return fmt::format("__uint_as_float({})", value);
    if (from == DType::float32) return fmt::format("__float_as_uint({})", value);
    if (to == DType::float64) return fmt::format("__longlong_as_double({})", cast(DType::int64, value));
    return cast(to, fmt::format("__double_as_longlong({})", value));
  }

  Text declare_memory(ir::Id memory) override {
    const ir::Instruction& it = kernel()[memory];
    const Text element = type(stored_type(it.type));
    // Without the conversion, an address that came as an integer gets the slower generic instructions.
    if (it.code == Code::global) {
      return fmt::format("{0}* {1} = ({0}*)__cvta_global_to_generic({2})", element, name(memory),
                         slot(it.immediate));
    }
    std::int64_t count = std::max<std::int64_t>(static_cast<std::int64_t>(it.immediate), 1);
    if (it.code == Code::shared && size_of(it.type) < 4)
      count = 4 * ceil_divide(count, 4);  // For narrow_swap.
    return fmt::format("{}__align__(16) {} {}[{}]", it.code == Code::shared ? "__shared__ " : "", element,
                       name(memory), count);
  }

  bool has(ir::Id memory, ir::Flags flag) const { return kernel()[memory].flags & flag; }
  Text address(ir::Id memory, const Text& index) { return fmt::format("{} + {}", name(memory), index); }

  Text element(ir::Id memory, const Text& index) {
    if (!has(memory, ir::coherent)) return Printer::read(memory, index);
    return fmt::format("((volatile {}*){})[{}]", type(stored_type(kernel()[memory].type)), name(memory),
                       index);
  }

  Text read(ir::Id memory, const Text& index) override {
    return has(memory, ir::read_only) ? fmt::format("__ldg({})", address(memory, index))
                                      : element(memory, index);
  }

  Text write(ir::Id memory, const Text& index, const Text& value) override {
    return fmt::format("{} = {}", element(memory, index), value);
  }

  Text loop_hint(const ir::Instruction& loop) override {
    if (!(loop.flags & ir::unrolled)) return {};
    const auto is_literal = [&](ir::Id id) { return kernel()[id].code == Code::literal; };
    if (is_literal(loop.a) && is_literal(loop.b) && is_literal(loop.c)) return "#pragma unroll";
    return fmt::format("#pragma unroll {}", loop.immediate);
  }

  /// All inline PTX is in functions that only a device compiler sees, so a host build can bring its own.
  void define_ptx(const Text& heading, const Text& body) {
    define(
        fmt::format("#ifdef __CUDA_ARCH__\n__device__ __forceinline__ {} {{ {} }}\n#endif", heading, body));
  }

  /// A function that is one instruction on floats, or on halves held as uint16.
  Text instruction_call(const char* function, const char* opcode, const ir::Instruction& it) {
    const DType operand = kernel()[it.a].type;
    const auto constraint = [](DType type) { return type == DType::float32 ? 'f' : 'h'; };
    const bool binary = it.b != ir::none;
    define_ptx(
        fmt::format("{} {}({} a{})", type(it.type), function, type(operand), binary ? ", float b" : ""),
        fmt::format(R"({} r; asm("{} %0, %1{};" : "={}"(r) : "{}"(a){}); return r;)", type(it.type), opcode,
                    binary ? ", %2" : "", constraint(it.type), constraint(operand),
                    binary ? R"(, "f"(b))" : ""));
    return call(function, it);
  }

  Text atomic(const char* function, const ir::Instruction& it) {
    // CUDA adds only unsigned 64-bit integers.
    const DType held = it.code == Code::atomic_add && it.type == DType::int64 ? DType::uint64 : it.type;
    Text operands =
        fmt::format("({}*)({}), {}", type(held), address(it.a, name(it.b)), cast(held, name(it.c)));
    if (it.d != ir::none) operands += ", " + name(it.d);
    return cast(it.type, fmt::format("{}({})", function, operands));
  }

  Text shuffle(const ir::Instruction& it) {
    const Text value = size_of(it.type) < 4 ? cast(DType::int32, name(it.a)) : name(it.a);
    return cast(it.type, fmt::format("__shfl_sync(~0u, {}, {})", value, name(it.b)));
  }

  /// The hardware's own instruction takes a round for each distinct value, and this one for each bit. Written
  /// in C, the tests of the bits would take three times the instructions.
  Text match(const ir::Instruction& it) {
    define_ptx("unsigned lanes_agreeing(unsigned value, unsigned bit)",
               R"(unsigned r; asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; )"
               R"(vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }" : "=r"(r) : "r"(value), "r"(bit)); )"
               "return r;");
    Text lanes = "~0u";
    for (std::uint64_t bit = 0; bit < it.immediate; ++bit)
      lanes += fmt::format(" & lanes_agreeing({}, {}u)", name(it.a), 1U << bit);
    return lanes;
  }

  Text expression(const ir::Instruction& it) override {
    const bool native_float = it.type == DType::float32 && architecture_ >= 80;
    switch (it.code) {
      case Code::minimum:
        if (native_float) return instruction_call("minimum_or_nan", "min.NaN.f32", it);
        break;
      case Code::maximum:
        if (native_float) return instruction_call("maximum_or_nan", "max.NaN.f32", it);
        break;
      case Code::float_to_bfloat:
        if (architecture_ >= 80) return instruction_call("float_to_bfloat", "cvt.rn.bf16.f32", it);
        break;
      case Code::half_to_float: return instruction_call("half_to_float", "cvt.f32.f16", it);
      case Code::float_to_half: return instruction_call("float_to_half", "cvt.rn.f16.f32", it);
      case Code::multiply_high:
        return call(
            fmt::format("__{}mul{}hi", is_signed(it.type) ? "" : "u", size_of(it.type) == 8 ? "64" : ""), it);
      case Code::count_bits: return cast(it.type, call("__popc", it));
      case Code::rsqrt: return call(function("rsqrt", it.type), it);
      case Code::maths:
        if (static_cast<ir::Maths>(it.immediate) != ir::Maths::hypot || it.type != DType::float64) break;
        define(safe_hypot);
        return call("safe_hypot", it);
      case Code::atomic_add: return atomic("atomicAdd", it);
      case Code::atomic_minimum: return atomic("atomicMin", it);
      case Code::atomic_maximum: return atomic("atomicMax", it);
      case Code::atomic_swap_if:
        if (size_of(it.type) >= 4) return atomic("atomicCAS", it);
        define(narrow_swap);
        return atomic("narrow_swap_if", it);
      case Code::block_index: return "first_block + blockIdx.x";
      case Code::thread_index: return "threadIdx.x";
      case Code::shuffle: return shuffle(it);
      case Code::ballot: return fmt::format("__ballot_sync(~0u, {})", name(it.a));
      case Code::match: return match(it);
      default: break;
    }
    return Printer::expression(it);
  }

  void statement(ir::Id id) override {
    const ir::Instruction& it = kernel()[id];
    switch (it.code) {
      case Code::load_vector: return load_vector(it);
      case Code::store_vector: return store_vector(it);
      case Code::barrier: return line("__syncthreads();");
      case Code::fence: return line("__threadfence();");
      case Code::subgroup_barrier: return line("__syncwarp();");
      default: return Printer::statement(id);
    }
  }

  Text vector_type(const Packing& packing) {
    if (packing.words == 1) return type(packing.word);
    return fmt::format("{}{}", packing.word == DType::uint64 ? "ulonglong" : "uint", packing.words);
  }

  /// Names a function that moves several words of global memory in one instruction. Given a plain
  /// assignment, the compiler may split it, and cannot make it volatile.
  Text vector_function(const Packing& packing, bool stores, bool coherent) {
    const Text function = fmt::format("{}_{}", stores ? "store" : "load", coherent ? "coherent" : "vector");
    Text registers;
    Text operands;
    for (int word = 0; word < packing.words; ++word) {
      registers += fmt::format("{}%{}", word ? ", " : "", word);
      operands += fmt::format(R"({}"{}{}"({}))", word ? ", " : "", stores ? "" : "=",
                              packing.word == DType::uint64 ? 'l' : 'r', packing.word_name(word));
    }
    const Text form = fmt::format("{}.global.v{}.b{}", coherent ? ".volatile" : "", packing.words,
                                  8 * size_of(packing.word));
    const Text vector = vector_type(packing);
    if (stores) {
      define_ptx(fmt::format("void {0}({1}* p, {1} w)", function, vector),
                 fmt::format(R"(asm volatile("st{} [%{}], {{{}}};" :: {}, "l"(p) : "memory");)", form,
                             packing.words, registers, operands));
    } else {
      define_ptx(
          fmt::format("{1} {0}({1}* p)", function, vector),
          fmt::format(R"({} w; asm volatile("ld{} {{{}}}, [%{}];" : {} : "l"(p) : "memory"); return w;)",
                      vector, form, registers, packing.words, operands));
    }
    return function;
  }

  Text vector_address(const ir::Instruction& move, const Packing& packing) {
    const bool is_volatile = has(move.a, ir::coherent) && packing.words == 1;
    return fmt::format("({}{}*)({})", is_volatile ? "volatile " : "", vector_type(packing),
                       address(move.a, name(move.b)));
  }

  Text local_element(const ir::Instruction& move, int index) {
    return fmt::format("{}[{} + {}]", name(move.c), name(move.d), index);
  }

  // The local array is only ever touched by element, which lets it stay in registers.
  void load_vector(const ir::Instruction& move) {
    const Packing packing(move);
    const DType element = stored_type(move.type);
    Text loader = "*";
    if (has(move.a, ir::read_only)) {
      loader = "__ldg";
    } else if (has(move.a, ir::coherent) && packing.words > 1) {
      loader = vector_function(packing, false, true);
    }
    line(fmt::format("{{ const {} w = {}({});", vector_type(packing), loader, vector_address(move, packing)));
    for (int index = 0; index < packing.elements; ++index) {
      const int shift = 8 * packing.element_bytes * (index % packing.elements_per_word());
      const Text bits =
          fmt::format("{} >> {}", packing.word_name(index / packing.elements_per_word()), shift);
      line(fmt::format("  {} = {};", local_element(move, index),
                       bitcast(element, bits_type(element), cast(bits_type(element), bits))));
    }
    line("}");
  }

  void store_vector(const ir::Instruction& move) {
    const Packing packing(move);
    const DType element = stored_type(move.type);
    line(fmt::format("{{ {} w;", vector_type(packing)));
    for (int index = 0; index < packing.elements; ++index) {
      const int shift = 8 * packing.element_bytes * (index % packing.elements_per_word());
      const Text bits = cast(packing.word, bitcast(bits_type(element), element, local_element(move, index)));
      line(fmt::format("  {} {} {} << {};", packing.word_name(index / packing.elements_per_word()),
                       shift == 0 ? "=" : "|=", bits, shift));
    }
    const Text target = vector_address(move, packing);
    if (kernel()[move.a].code == Code::global && packing.words > 1) {
      line(fmt::format("  {}({}, w);", vector_function(packing, true, has(move.a, ir::coherent)), target));
    } else {
      line(fmt::format("  *{} = w;", target));
    }
    line("}");
  }

  int architecture_;
};

}  // namespace

std::string source_of(const ir::Kernel& kernel, int architecture) {
  return Dialect(kernel, architecture).print();
}

}  // namespace offhand::backends::cuda
