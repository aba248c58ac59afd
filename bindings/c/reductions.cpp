// Reductions, scans and products.
#include "offhand/matmul.hpp"
#include "offhand/statistics.hpp"
#include "operations.hpp"
#include "types.hpp"

namespace offhand::c {
namespace {

using namespace detail;

ReduceOptions reduce_options(const Call& call) { return {call["axes"].axes(), call["keepdims"].flag()}; }

DType product_type(const Call& call) {
  const Operand factors[] = {call["x"].array(), call["y"].array()};
  return common_type(factors, call.name());
}

void add_products(ArrayTable& table) {
  table.add("matmul(x, y)", [](const Call& call) {
    return matmul_arrays(call["x"].array(), call["y"].array(), product_type(call));
  });
  table.add("tensordot(x, y, x_axes, y_axes)", [](const Call& call) {
    return tensordot_arrays(call["x"].array(), call["y"].array(), product_type(call), call["x_axes"].axes(),
                            call["y_axes"].axes());
  });
  table.add("vecdot(x, y, axis=)", [](const Call& call) {
    return vecdot_arrays(call["x"].array(), call["y"].array(), product_type(call),
                         call["axis"].optional_integer().value_or(-1));
  });
}

}  // namespace

void add_reductions(ArrayTable& table) {
  const std::string parameters = "(x, axes=, keepdims=)";
  using enum Reduction;
  for (const auto& [name, how] : {std::pair{"sum", sum},
                                  {"prod", prod},
                                  {"min", min},
                                  {"max", max},
                                  {"mean", mean},
                                  {"any", any},
                                  {"all", all}}) {
    table.add(name + parameters, [how = how](const Call& call) {
      const AnyArray& x = call["x"].array();
      return reduce_array(how, x, reduced_type(how, x.dtype()), reduce_options(call));
    });
  }
  for (const auto& [name, how] : {std::pair{"argmin", min}, {"argmax", max}}) {
    table.add(name + parameters, [how = how](const Call& call) {
      return locate_extreme(how, call["x"].array(), reduce_options(call));
    });
  }
  table.add("count_nonzero" + parameters,
            [](const Call& call) { return count_nonzero_elements(call["x"].array(), reduce_options(call)); });
  for (const auto& [name, how] : {std::pair{"var", Dispersion::var}, {"stddev", Dispersion::stddev}}) {
    table.add(name + std::string("(x, axes=, keepdims=, correction=)"), [how = how](const Call& call) {
      const AnyArray& x = call["x"].array();
      const double correction = call["correction"] ? call["correction"].real() : 0;
      return variance_of(how, x, real_type(reduced_type(mean, x.dtype())),
                         {call["axes"].axes(), correction, call["keepdims"].flag()});
    });
  }
  for (const auto& [name, how] : {std::pair{"cumulative_sum", sum}, {"cumulative_prod", prod}}) {
    table.add(name + std::string("(x, axis=, include_initial=)"), [how = how](const Call& call) {
      const AnyArray& x = call["x"].array();
      return accumulate_array(how, x, reduced_type(how, x.dtype()),
                              {call["axis"].optional_integer(), call["include_initial"].flag()});
    });
  }
  add_products(table);
}

}  // namespace offhand::c
