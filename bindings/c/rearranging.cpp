// Views, and copies that move elements about.
#include "offhand/detail/rearranging.hpp"

#include <fmt/format.h>

#include "offhand/detail/traits.hpp"
#include "operations.hpp"
#include "types.hpp"

namespace offhand::c {
namespace {

using namespace detail;

AnyArray view_along_axis(const Call& call, const Subscript& subscript) {
  const AnyArray& array = call["x"].array();
  const auto rank = static_cast<std::int64_t>(array.shape().size());
  const std::int64_t axis = call["axis"].integer();
  if (axis < -rank || axis >= rank)
    throw ShapeError(
        fmt::format("{}: axis {} is out of range for an array of rank {}", call.name(), axis, rank));
  std::vector<Subscript> subscripts(axis < 0 ? axis + rank : axis, Slice{});
  subscripts.push_back(subscript);
  return view_subscripted(array, subscripts);
}

void add_views(ArrayTable& table) {
  table.add("slice(x, axis, start=, stop=, step=)", [](const Call& call) {
    return view_along_axis(call, Slice{call["start"].optional_integer(), call["stop"].optional_integer(),
                                       call["step"].optional_integer().value_or(1)});
  });
  table.add("select(x, axis, position)",
            [](const Call& call) { return view_along_axis(call, call["position"].integer()); });
  table.add("reshape(x, shape)",
            [](const Call& call) { return view_reshaped(call["x"].array(), call["shape"].integers()); });
  table.add("broadcast_to(x, shape)",
            [](const Call& call) { return view_broadcast(call["x"].array(), call["shape"].integers()); });
  table.add("matrix_transpose(x)",
            [](const Call& call) { return view_matrix_transposed(call["x"].array()); });
  table.add("moveaxis(x, from, to)", [](const Call& call) {
    return view_moved(call["x"].array(), call["from"].axes(), call["to"].axes());
  });
  for (const auto& [signature, view] : {std::pair{"transpose(x)", &view_permuted},
                                        {"permute_dims(x, axes)", &view_permuted},
                                        {"squeeze(x, axes=)", &view_squeezed},
                                        {"expand_dims(x, axes)", &view_expanded},
                                        {"flip(x, axes=)", &view_flipped}}) {
    table.add(signature,
              [view = view](const Call& call) { return view(call["x"].array(), call["axes"].axes()); });
  }
  table.add("unstack(x, axis=)", [](const Call& call) {
    return views_unstacked(call["x"].array(), call["axis"].optional_integer().value_or(0));
  });
}

}  // namespace

void add_rearranging(ArrayTable& table) {
  add_views(table);
  for (const bool stacks : {false, true}) {
    table.add(std::string(stacks ? "stack" : "concat") + "(*arrays, axis=)", [stacks](const Call& call) {
      const std::vector<AnyArray> arrays = call.rest(&Argument::array);
      const DType dtype = common_type(call.rest(&Argument::operand), call.name());
      const std::int64_t axis = call["axis"].optional_integer().value_or(0);
      return stacks ? stack_arrays(arrays, axis, dtype) : concat_arrays(arrays, axis, dtype);
    });
  }
  table.add("pad(x, before, after, mode=, value=)", [](const Call& call) {
    const auto mode = static_cast<Pad>(call["mode"].choice({"constant", "edge", "reflect", "wrap"}));
    const Scalar value = call["value"] ? call["value"].number() : scalar_of(0);
    c::expect_storable(call["x"].array().dtype(), value, call.name());
    return pad_array(call["x"].array(), call["before"].integers(), call["after"].integers(), mode, value);
  });
  table.add("roll(x, shifts, axes=)", [](const Call& call) {
    return roll_array(call["x"].array(), call["shifts"].integers(), call["axes"].axes());
  });
  table.add("tile(x, repetitions)",
            [](const Call& call) { return tile_array(call["x"].array(), call["repetitions"].integers()); });
  table.add("repeat(x, counts, axis=)", [](const Call& call) {
    return repeat_array(call["x"].array(), call["counts"].operand(), call["axis"].optional_integer());
  });
  for (const bool upper : {false, true}) {
    table.add(std::string(upper ? "triu" : "tril") + "(x, k=)", [upper](const Call& call) {
      return keep_triangle(call["x"].array(), upper, call["k"].optional_integer().value_or(0));
    });
  }
  table.add("diff(x, axis=, n=)", [](const Call& call) {
    return diff_array(call["x"].array(), call["axis"].optional_integer().value_or(-1),
                      call["n"].optional_integer().value_or(1));
  });
  table.add("meshgrid(*vectors, indexing=)", [](const Call& call) {
    return make_meshgrid(call.rest(&Argument::array), call["indexing"].choice({"xy", "ij"}) == 0);
  });
}

}  // namespace offhand::c
