#include "graph/signature.hpp"

#include <algorithm>
#include <cstring>

namespace offhand::graph {
namespace {

/// Writes over a vector that only grows. Kept in registers, it is several times as quick as `push_back`.
class Cursor {
 public:
  explicit Cursor(std::vector<std::int64_t>& words)
      : words_(words), next_(words.data()), end_(next_ + words.size()) {}

  [[gnu::always_inline]] void push_back(std::int64_t word) {
    if (next_ == end_) [[unlikely]] {
      next_ = grow(words_);
      end_ = words_.data() + words_.size();
    }
    *next_++ = word;
  }
  std::string_view text() const {
    return {reinterpret_cast<const char*>(words_.data()), reinterpret_cast<const char*>(next_)};
  }

 private:
  [[gnu::noinline]] static std::int64_t* grow(std::vector<std::int64_t>& words) {
    const std::size_t used = words.size();
    words.resize(2 * used + 64);
    return &words[used];
  }

  std::vector<std::int64_t>& words_;
  std::int64_t* next_;
  std::int64_t* end_;
};

constexpr std::uint64_t widest_vector = 16;
/// The origin of an array whose views have not been met yet.
constexpr std::int64_t unmet = -1;

template <class... Fields>
std::int64_t pack(Fields... fields) {
  static_assert(sizeof...(fields) < 8);
  std::int64_t word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(fields)), ...);
  return word;
}

template <class Words, class Plain>
void append_bytes(Words& words, const Plain& plain) {
  static_assert(std::is_empty_v<Plain> || std::has_unique_object_representations_v<Plain>);
  if (std::is_empty_v<Plain>) return;
  std::int64_t padded[ceil_divide(sizeof plain, sizeof(std::int64_t))] = {};
  std::memcpy(padded, &plain, sizeof plain);
  for (const std::int64_t word : padded) words.push_back(word);
}

template <class Words>
[[gnu::always_inline]] inline void append(Words& words, const Shape& numbers) {
  for (const std::int64_t number : numbers) words.push_back(number);
}

template <class Words>
void append(Words& words, const trace::Function& function) {
  const auto append_size = [&](const auto& list) { words.push_back(std::ssize(list)); };
  words.push_back(function.parameters);
  append_size(function.variables);
  for (const DType dtype : function.variables) words.push_back(pack(dtype));
  append_size(function.results);
  for (const int result : function.results) words.push_back(result);
  append_size(function.locals);
  for (const trace::LocalArray& local : function.locals) words.push_back(local.size << 8 | pack(local.dtype));
  append_size(function.body);
  for (const trace::Statement& statement : function.body) {
    words.push_back(std::ssize(statement.operands) << 32 |
                    pack(statement.action, statement.op, statement.bounds));
    words.push_back(std::int64_t{statement.result} << 32 | static_cast<std::uint32_t>(statement.index));
    for (const int operand : statement.operands) words.push_back(operand);
  }
}

template <class Words>
void append_operation(Words& words, const Operation& operation) {
  const Op op = operation.kind() == Kind::elementwise ? operation.as<Elementwise>().op : Op{};
  words.push_back(std::ssize(operation.inputs) << 44 | std::ssize(operation.indexed) << 24 |
                  pack(operation.kind(), op, operation.domain.size()));
  if (operation.kind() == Kind::elementwise || is_generator(operation.kind())) return;

  if (const Combiner* combiner = operation.combiner()) {
    words.push_back(static_cast<std::int64_t>(operation.axes()));
    words.push_back(pack(combiner->op, combiner->commutative, combiner->function != nullptr));
  }
  if (const trace::Function* function = operation.function()) append(words, *function);
  const Attributes* attributes = &operation.attributes;
  if (const auto* scan = std::get_if<Scan>(attributes)) words.push_back(pack(scan->include_initial));
  if (const auto* sort = std::get_if<Sort>(attributes))
    words.push_back(pack(sort->descending, sort->only_positions));
  if (const auto* histogram = std::get_if<Histogram>(attributes)) words.push_back(histogram->bins);
  if (const auto* update = std::get_if<Update>(attributes)) words.push_back(pack(update->in_place));
  if (const auto* external = std::get_if<External>(attributes)) {
    words.push_back(static_cast<std::int64_t>(external->routine.index()));
    std::visit([&](const auto& routine) { append_bytes(words, routine); }, external->routine);
    for (const Shape& shape : external->shapes) {
      words.push_back(std::ssize(shape));
      append(words, shape);
    }
  }
}

}  // namespace

void Signature::append_attributes(std::vector<std::int64_t>& words, const Operation& operation) {
  append_operation(words, operation);
}

[[gnu::flatten]] std::string_view Signature::structure_of(const Snapshot& snapshot) {
  Cursor words(structure_);
  words.push_back(std::ssize(snapshot.values) << 32 | std::ssize(snapshot.operations));
  for (const Snapshot::Value& value : snapshot.values) {
    const int memory = value.node == nullptr ? 0 : 1 + static_cast<int>(value.node->memory);
    words.push_back(std::int64_t{value.operation + 1} << 32 |
                    pack(value.dtype, memory, value.wanted + value.kept, value.outlives + value.reused));
  }
  for (int at = 0; at < std::ssize(snapshot.operations); ++at) {
    const Operation& operation = snapshot.operation(at);
    words.push_back(reinterpret_cast<std::intptr_t>(operation.name));
    append_operation(words, operation);
    for (std::size_t which = 0; which < operation.operand_count(); ++which)
      words.push_back(snapshot.input(at, which));
  }
  return words.text();
}

[[gnu::flatten]] std::string_view Signature::geometry_of(const Snapshot& snapshot) {
  Cursor words(geometry_);
  const auto add_layout = [&](const Layout& layout, int array) {
    if (origins_[array] == unmet) origins_[array] = layout.offset;
    words.push_back(layout.offset - origins_[array]);
    append(words, layout.strides);
  };
  origins_.resize(snapshot.values.size());
  std::ranges::transform(snapshot.values, origins_.begin(), [&](const Snapshot::Value& value) {
    return value.operation < 0 && !snapshot.is_paged ? unmet : 0;
  });
  // A write that may go to new memory copies what lies around its region, so its place matters.
  for (int at = 0; snapshot.updates > snapshot.minor_updates && at < std::ssize(snapshot.operations); ++at) {
    const auto* update = std::get_if<Update>(&snapshot.operation(at).attributes);
    if (update != nullptr && !update->is_minor())
      origins_[snapshot.values[snapshot.operations[at].first_value].array] = 0;
  }

  for (int at = 0; at < std::ssize(snapshot.operations); ++at) {
    const Operation& operation = snapshot.operation(at);
    const auto array_of = [&](std::size_t operand) {
      return snapshot.values[snapshot.input(at, operand)].array;
    };
    append(words, operation.domain);
    for (std::size_t which = 0; which < operation.inputs.size(); ++which)
      add_layout(operation.inputs[which].layout, array_of(which));
    if (const auto* update = std::get_if<Update>(&operation.attributes)) {
      words.push_back(update->size);
      add_layout(update->region, snapshot.values[snapshot.operations[at].first_value].array);
      continue;
    }
    for (std::size_t which = operation.inputs.size(); which < operation.operand_count(); ++which) {
      const Layout& layout = operation.operand(which).layout;
      words.push_back(std::ssize(layout.shape));
      append(words, layout.shape);
      add_layout(layout, array_of(which));
    }
    const auto* map = std::get_if<Map>(&operation.attributes);
    if (map == nullptr || !map->windows) continue;
    words.push_back(std::ssize(*map->windows));
    for (const Window& window : *map->windows) {
      words.push_back(window.table);
      for (const Shape* numbers : {&window.corner, &window.shape, &window.table_corner})
        append(words, *numbers);
    }
  }

  for (std::size_t at = 0; at < snapshot.values.size(); ++at) {
    const Snapshot::Value& value = snapshot.values[at];
    if (value.operation >= 0) continue;
    if (origins_[at] == unmet) origins_[at] = 0;
    words.push_back(pack(value.node->buffer.region().address % widest_vector,
                         static_cast<std::uint64_t>(origins_[at]) * size_of(value.dtype) % widest_vector));
  }
  return words.text();
}

}  // namespace offhand::graph
