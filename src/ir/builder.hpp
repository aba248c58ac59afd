#pragma once

#include <concepts>
#include <functional>
#include <string>

#include "ir/kernel.hpp"

namespace offhand::ir {

class Builder;

/// An instruction's result. Operators on it append instructions to its kernel.
struct Value {
  Builder* builder = nullptr;
  Id id = none;

  explicit operator bool() const { return id != none; }
  DType type() const;
  Value to(DType type) const;
  Value bits_as(DType type) const;
  /// A literal of this value's type.
  template <class Number>
  Value like(Number number) const;
};

/// A `Value`, or a plain number that becomes a literal of the type that it meets.
struct Operand {
  Operand(Value value) : value(value) {}
  template <std::integral Integer>
  Operand(Integer number) : integer(static_cast<std::int64_t>(number)) {}
  Operand(double number) : real(number), is_real(true) {}

  Value as(Builder& builder, DType type) const;

  Value value;
  std::int64_t integer = 0;
  double real = 0;
  bool is_real = false;
};

struct Variable {
  Value declaration;

  Value get() const;
  void set(Operand value) const;
};

struct Memory {
  Value declaration;

  DType type() const { return declaration.type(); }
  Value load(Operand index) const;
  void store(Operand index, Operand value) const;
  void load_vector(Value index, Memory local, Operand local_index, int count) const;
  void store_vector(Value index, Memory local, Operand local_index, int count) const;
  Value atomic(Code code, Operand index, Operand value) const;
  Value atomic_swap_if(Operand index, Operand expected, Operand desired) const;
};

/// Writes one kernel, checking types as it goes.
class Builder {
 public:
  using Body = std::function<void()>;
  using IndexedBody = std::function<void(Value)>;

  Builder(std::string name, Model model, int threads);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Kernel& kernel() const { return kernel_; }
  Kernel finish() { return std::move(kernel_); }

  Value append(Instruction instruction);
  Value literal_bits(DType type, std::uint64_t bits);
  Value literal(DType type, Operand number) { return number.as(*this, type); }
  void aim_for_resident_blocks(int count) { kernel_.resident_blocks = count; }
  int add_slot() { return kernel_.slots++; }
  Value parameter(DType type, int slot);

  Variable variable(Value initial);
  Memory global(DType type, int slot, int flags = 0);
  Memory shared(DType type, std::int64_t count);
  Memory local(DType type, std::int64_t count);

  void when(Value condition, const Body& then, const Body& otherwise = {});
  /// The counter has the type of `end`.
  void loop(Operand begin, Value end, Operand step, const IndexedBody& body, int unroll = 0);
  /// A wholly unrolled loop with a uint32 counter.
  void unroll(int count, const IndexedBody& body);
  /// These two pass the construct, for `leave`.
  void repeat(const IndexedBody& body);
  void region(const IndexedBody& body);
  void leave(Value construct);
  void lanes(Operand begin, Operand end, const IndexedBody& body);

  Value block_index();
  Value thread_index();
  /// For `barrier`, `fence`, `subgroup_barrier`, `otherwise` and `end`.
  void statement(Code code) { append({.code = code}); }

 protected:
  Kernel kernel_;

 private:
  void construct(Instruction opening, const IndexedBody& body);
};

template <class Number>
Value Value::like(Number number) const {
  return builder->literal(type(), number);
}

/// The result has the operand's type, or the one that `code` fixes.
Value unary(Code code, Value operand);
/// At least one operand is a `Value`.
Value binary(Code code, Operand left, Operand right);
Value select(Value condition, Operand if_true, Operand if_false);
Value fma(Value left, Operand right, Operand addend);
Value maths(Maths function, Value first, Value second = {});
Value shuffle(Value value, Operand lane);
Value match(Value value, int bits);

inline Value minimum(Operand a, Operand b) { return binary(Code::minimum, a, b); }
inline Value maximum(Operand a, Operand b) { return binary(Code::maximum, a, b); }
inline Value operator+(Operand a, Operand b) { return binary(Code::add, a, b); }
inline Value operator-(Operand a, Operand b) { return binary(Code::subtract, a, b); }
inline Value operator*(Operand a, Operand b) { return binary(Code::multiply, a, b); }
inline Value operator/(Operand a, Operand b) { return binary(Code::divide, a, b); }
inline Value operator%(Operand a, Operand b) { return binary(Code::remainder, a, b); }
inline Value operator&(Operand a, Operand b) { return binary(Code::bit_and, a, b); }
inline Value operator|(Operand a, Operand b) { return binary(Code::bit_or, a, b); }
inline Value operator^(Operand a, Operand b) { return binary(Code::bit_xor, a, b); }
inline Value operator<<(Operand a, Operand b) { return binary(Code::shift_left, a, b); }
inline Value operator>>(Operand a, Operand b) { return binary(Code::shift_right, a, b); }
inline Value operator<(Operand a, Operand b) { return binary(Code::less, a, b); }
inline Value operator<=(Operand a, Operand b) { return binary(Code::less_equal, a, b); }
inline Value operator>(Operand a, Operand b) { return binary(Code::less, b, a); }
inline Value operator>=(Operand a, Operand b) { return binary(Code::less_equal, b, a); }
inline Value operator==(Operand a, Operand b) { return binary(Code::equal, a, b); }
inline Value operator!=(Operand a, Operand b) { return binary(Code::not_equal, a, b); }
inline Value operator-(Value a) { return unary(Code::negate, a); }
/// Negates a bool too: `!`, `&&` and `||` would ask whether the `Value` is present.
inline Value operator~(Value a) { return unary(Code::bit_not, a); }

}  // namespace offhand::ir
