#include "backends/cpu/maths.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "support/machine.hpp"

namespace offhand::backends::cpu {
namespace {

template <class T>
struct Wide {
  static constexpr int lanes = 32 / sizeof(T);
  typedef T Vector __attribute__((vector_size(32)));

  /// Functions of one operand are called with two as well, which the registers of the vector ABI allow.
  OFFHAND_WIDE [[gnu::noinline]] static void apply(void* symbol, const T* first, const T* second, T* results,
                                                   std::int64_t count) {
    const auto function = reinterpret_cast<Vector (*)(Vector, Vector)>(symbol);
    Vector a, b;
    for (; count >= lanes; count -= lanes, first += lanes, second += lanes, results += lanes) {
      std::memcpy(&a, first, sizeof a);
      std::memcpy(&b, second, sizeof b);
      a = function(a, b);
      std::memcpy(results, &a, sizeof a);
    }
    if (count == 0) return;

    // Spare lanes repeat the first operand, since a constant could send the function down a slow path.
    a = *first - Vector{};
    b = *second - Vector{};
    for (int lane = 1; lane < count; ++lane) {
      a[lane] = first[lane];
      b[lane] = second[lane];
    }
    a = function(a, b);
    *results = a[0];
    for (int lane = 1; lane < count; ++lane) results[lane] = a[lane];
  }
};

/// The AVX2 form of a function in glibc's vector library, where this machine has all three.
void* vector_symbol([[maybe_unused]] ir::Maths function, [[maybe_unused]] bool single) {
#if defined(__x86_64__)
  static void* const library = has_wide_vectors() ? dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (!library) return nullptr;
  const std::string name =
      fmt::format("_ZGVdN{}{}_{}{}", single ? 8 : 4, arity_of(function) == 2 ? "vv" : "v", name_of(function),
                  single ? "f" : "");
  return dlsym(library, name.c_str());
#else
  return nullptr;
#endif
}

/// `Scalar` is the C library's function of doubles, whose rounded result serves floats too.
template <ir::Maths function, class T, class Scalar>
void loop(const void* first, const void* second, void* results, std::int64_t count) {
  static void* const symbol = vector_symbol(function, sizeof(T) == 4);
  const auto* a = static_cast<const T*>(first);
  const auto* b = static_cast<const T*>(second);
  auto* out = static_cast<T*>(results);
  if (symbol) return Wide<T>::apply(symbol, a, b, out, count);
  for (std::int64_t at = 0; at < count; ++at) out[at] = static_cast<T>(Scalar{}(a[at], b[at]));
}

}  // namespace

MathsLoop maths_loop(ir::Maths function, DType type) {
  switch (function) {
#define OFFHAND_OPERANDS_1 a
#define OFFHAND_OPERANDS_2 a, b
#define OFFHAND_MATHS(name, arity)                                                                         \
  case ir::Maths::name: {                                                                                  \
    auto scalar = [](double a, [[maybe_unused]] double b) { return std::name(OFFHAND_OPERANDS_##arity); }; \
    return type == DType::float32 ? loop<ir::Maths::name, float, decltype(scalar)>                         \
                                  : loop<ir::Maths::name, double, decltype(scalar)>;                       \
  }
    OFFHAND_IR_MATHS(OFFHAND_MATHS)
#undef OFFHAND_MATHS
#undef OFFHAND_OPERANDS_2
#undef OFFHAND_OPERANDS_1
  }
  internal_error("a kernel names an unknown maths function");
}

}  // namespace offhand::backends::cpu
