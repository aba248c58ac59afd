// The registry's gathers and scatters.

#include "offhand/detail/picking.hpp"
#include "offhand/reductions.hpp"
#include "ops/registry/topic.hpp"

namespace offhand::ops {

void add_indexing(std::vector<Entry>& entries) {
  using detail::Scatter;
  using Optional = std::optional<std::int64_t>;
  const std::size_t first = entries.size();

  Topic topic(entries, "Indexing", Form::computing);
  topic.add("take(x, indices, axis=)",
            "The elements at these positions along an axis; with none, in row-major order.",
            [](const Context& context, const AnyArray& x, const AnyArray& indices, Optional axis) {
              return detail::take_from(x, indices, axis, context.position);
            });
  topic.add("take_along_axis(x, indices, axis=-1)",
            "As `take`, but each row along the axis has its own indices, as `argsort` gives them.",
            [](const Context& context, const AnyArray& x, const AnyArray& indices, std::int64_t axis) {
              return detail::take_along(x, indices, axis, context.position);
            });
  topic.add("gather(x, *indices)", "The elements that index arrays, or a mask, pick along the first axes.",
            [](const Context& context, const AnyArray& x, const std::vector<Input>& indices) {
              const std::vector<AnyArray> arrays = arrays_of(indices);
              return detail::gather_picked(x, std::vector<detail::Pick>(arrays.begin(), arrays.end()),
                                           context.position);
            });

  const auto scattered = [](Scatter how) {
    return [how](const Context& context, const AnyArray& x, const AnyArray& indices, const Input& values,
                 Optional axis) {
      // NumPy's assignment truncates. An update must not.
      if (context.promotion == detail::Promotion::numpy && how != Scatter::set &&
          detail::kind_of(x.dtype()) <= 1)
        detail::expect_lossless(values, x.dtype(), context.name);
      detail::scatter_into(x, indices, axis, how,
                           detail::assignable(context.promotion, x, values, context.name), context.position);
    };
  };
  topic.add("scatter(x, indices, values, axis=)",
            "Writes to the elements that `take` would read. Among duplicate indices the last write wins.",
            scattered(Scatter::set));
  topic.add("scatter_add(x, indices, values, axis=)",
            "Adds to the elements that `take` would read. Every duplicate counts.", scattered(Scatter::add));
  topic.add("scatter_min(x, indices, values, axis=)",
            "Lowers the elements that `take` would read to the values.", scattered(Scatter::min));
  topic.add("scatter_max(x, indices, values, axis=)",
            "Raises the elements that `take` would read to the values.", scattered(Scatter::max));

  topic.add("bincount(bins, weights=, length=)",
            "How often each of 0, 1, 2... occurs, or the sum of its weights. Without a length, it waits for "
            "the largest.",
            [](const Context& context, const Operand& bins, const std::optional<AnyArray>& weights,
               Optional length) {
              DType result =
                  detail::reduced_type(detail::Reduction::sum, weights ? weights->dtype() : DType::int64);
              if (weights && context.promotion == detail::Promotion::numpy)
                result = is_complex(result) ? DType::complex128 : DType::float64;
              return detail::count_bins(bins, weights ? &*weights : nullptr, length, result,
                                        context.position);
            });
  for (Entry& entry : std::span(entries).subspan(first)) entry.reports_position = true;
}

}  // namespace offhand::ops
