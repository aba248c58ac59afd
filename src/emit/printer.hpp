// The one printer from kernel IR to C-family text.
//
// A dialect derives from `Printer` and overrides the spellings in which it differs; the defaults are valid as
// both C and C++. Each result becomes a variable of its own, so that an operand is always a name or a
// literal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "ir/kernel.hpp"

namespace offhand::emit {

class Printer {
 public:
  explicit Printer(const ir::Kernel& kernel) : kernel_(kernel), is_left_(kernel.code.size()) {}
  virtual ~Printer() = default;

  /// The whole source file. A printer prints once.
  std::string print();

 protected:
  using Text = std::string;

  /// All that stands between the definitions and the kernel's opening brace.
  virtual Text signature() = 0;
  /// Slot `index` of the argument block, as a uint64.
  virtual Text slot(std::uint64_t index) = 0;
  /// Between a float and the unsigned integer of its size, either way.
  virtual Text reinterpret(DType to, DType from, const Text& value) = 0;

  /// A bool may be any type that holds 0 and 1. The default, `bool`, needs a typedef in C.
  virtual Text type(DType type);
  virtual Text cast(DType to, const Text& value);
  virtual Text literal(DType type, std::uint64_t bits);
  /// The float function that C calls `stem` for double.
  virtual Text function(std::string_view stem, DType type);

  /// Declares a `global`, `shared` or `local` under its `name`, without the semicolon.
  virtual Text declare_memory(ir::Id memory);
  /// These two move values of the memory's `stored_type`.
  virtual Text read(ir::Id memory, const Text& index);
  virtual Text write(ir::Id memory, const Text& index, const Text& value);

  /// A pragma for the line before a `loop` or `lanes`, or nothing.
  virtual Text loop_hint(const ir::Instruction&) { return {}; }

  /// The value of an instruction that has one. Left to the dialect: the two float16 conversions, atomics,
  /// `block_index` and the grid model's codes.
  virtual Text expression(const ir::Instruction& instruction);
  /// Prints any instruction. Left to the dialect: vector moves, barriers and `fence`. A `leave` is a goto to
  /// just behind its construct's brace, so it passes no initialisation.
  virtual void statement(ir::Id id);

  const ir::Kernel& kernel() const { return kernel_; }
  /// The constructs around the instruction being printed, outermost first.
  const std::vector<ir::Id>& open_constructs() const { return open_; }
  /// How a result is written as an operand.
  Text name(ir::Id id);
  Text bitcast(DType to, DType from, const Text& value);
  /// `callee(a, b, c)`, with the operands that the instruction has.
  Text call(std::string_view callee, const ir::Instruction& instruction);
  void line(std::string_view text);
  void open(ir::Id id, std::string_view heading);
  /// Puts `text` ahead of the kernel, unless it is there already.
  void define(const Text& text);

 private:
  Text wrapping(DType type, const Text& left, std::string_view operation, const Text& right);
  Text arithmetic(const ir::Instruction& instruction, std::string_view operation);
  Text extreme(const ir::Instruction& instruction, std::string_view comparison);
  Text multiply_high(const ir::Instruction& instruction);
  Text float_to_bfloat(const Text& value);
  Text parameter(const ir::Instruction& instruction);
  void declare_value(ir::Id id);
  void open_loop(ir::Id id);
  void close();

  const ir::Kernel& kernel_;
  std::vector<bool> is_left_;
  std::vector<ir::Id> open_;
  std::unordered_set<Text> defined_;
  Text definitions_;
  Text body_;
};

/// What holds an element in memory: a byte for a bool.
constexpr DType stored_type(DType type) { return type == DType::boolean ? DType::uint8 : type; }

/// The unsigned integer type of the same size.
constexpr DType bits_type(DType type) {
  switch (size_of(type)) {
    case 1: return DType::uint8;
    case 2: return DType::uint16;
    case 4: return DType::uint32;
    default: return DType::uint64;
  }
}

}  // namespace offhand::emit
