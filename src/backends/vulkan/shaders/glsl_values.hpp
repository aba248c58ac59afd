#pragma once

#include <set>

#include "backends/vulkan/shaders/dialect.hpp"
#include "emit/printer.hpp"

namespace offhand::backends::vulkan {

/// The half of the dialect that spells types, literals and arithmetic. An 8 or 16-bit integer lives in 32
/// bits, and each cast brings it back into its range.
class GlslValues : public emit::Printer {
 protected:
  GlslValues(const ir::Kernel& kernel, const Adapter& adapter) : Printer(kernel), adapter_(adapter) {}

  Text type(DType type) override;
  Text cast(DType to, const Text& value) override;
  Text literal(DType type, std::uint64_t bits) override;
  Text reinterpret(DType to, DType from, const Text& value) override;
  Text expression(const ir::Instruction& it) override;

  /// Without qualifiers.
  Text plain_type(DType type);
  /// The type that has exactly this one's size.
  Text packed_type(DType type);
  void need(VkBool32 is_there, const char* feature, const char* purpose) const;
  /// The extensions and float modes that what has been printed needs.
  Text preamble() const;

  const Adapter& adapter_;
  std::set<std::string_view> extensions_;

 private:
  Text absolute(const ir::Instruction& it);
  Text rounded(const char* function, const ir::Instruction& it);
  Text shuffle(const ir::Instruction& it);
  Text vote(const ir::Instruction& it);

  std::set<int> float_widths_;
};

}  // namespace offhand::backends::vulkan
