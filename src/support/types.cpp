#include "support/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace offhand {

std::int64_t* Shape::spill(const std::int64_t* extents, std::size_t count) {
  auto* room = new std::int64_t[max_axes];
  std::copy_n(extents, count, room);
  return room;
}

void Shape::grow() {
  if (size_ == max_axes) throw ShapeError(fmt::format("an array can have at most {} axes", max_axes));
  if (heap_ == nullptr) heap_ = spill(inline_.extents, size_);
}

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (const std::int64_t extent : shape) text += fmt::format("{}{}", text.size() > 1 ? ", " : "", extent);
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

void internal_error(const std::string& what) { throw Error("a bug in Offhand, please report it: " + what); }

}  // namespace offhand
