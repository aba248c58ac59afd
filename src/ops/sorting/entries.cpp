// The registry's sorts, searches and sets.
#include <array>

#include "offhand/detail/picking.hpp"
#include "offhand/detail/rearranging.hpp"
#include "offhand/selecting.hpp"
#include "offhand/sorting.hpp"
#include "ops/reductions/reductions.hpp"
#include "ops/registry/topic.hpp"

namespace offhand::ops {
namespace {

/// Where no type holds both kinds of integer, only the members in the elements' own range can match.
AnyArray searchable_members(const Context& context, const AnyArray& members, DType elements) {
  const DType own = members.dtype();
  const bool has_uint64 = own == DType::uint64 || elements == DType::uint64;
  if (!has_uint64 || !(is_signed(own) || is_signed(elements))) return members;
  const Expr all(context, members);
  const Expr fits = (all >= lowest_of(elements)) & (all <= highest_of(elements));
  return Expr(context, detail::select_masked(members, fits.array())).to(elements).array();
}

/// A binary search in the sorted members. Complex numbers are first given integer labels.
Expr find_among(const Context& context, const AnyArray& elements, const AnyArray& given) {
  const AnyArray members = searchable_members(context, given, elements.dtype());
  if (members.size() == 0)
    return {context,
            detail::make_full(elements.shape(), scalar_of(false), DType::boolean, elements.device())};
  const DType type = common_type(context, {elements, members});
  if (is_complex(type)) {
    const AnyArray both = detail::concat_arrays(std::array{elements, members}, std::nullopt, type);
    const AnyArray labels = detail::find_unique(both, {.inverse_indices = true}).inverse_indices;
    const auto part = [&](const Slice& slice) {
      return detail::view_subscripted(labels, std::array{detail::Subscript(slice)});
    };
    return find_among(context, detail::view_reshaped(part({.stop = elements.size()}), elements.shape()),
                      part({.start = elements.size()}));
  }
  const AnyArray sorted = detail::sort_array(detail::view_reshaped(members, {-1}), {});
  const Expr places(context, detail::searchsorted_array(sorted, elements, type, {}));
  const AnyArray nearest =
      detail::take_from(sorted, minimum(places, sorted.size() - 1).array(), std::nullopt);
  return Expr(context, nearest) == Expr(context, elements);
}

/// Beside floats, a number keeps its own type: rounded to theirs, it could match what it is not.
Expr equals_exactly(const Expr& elements, const Expr& number) {
  return elements == (detail::kind_of(elements.dtype()) > 1
                          ? number.to(detail::promote(number.dtype(), DType::float64))
                          : number);
}

Expr is_member(const Context& context, const Expr& x, const Expr& members) {
  if (members.is_number()) return equals_exactly(x, members);
  if (!x.is_number()) return find_among(context, x.array(), members.array());
  return {context, reduce(detail::Reduction::any, equals_exactly(members, x).array(), DType::boolean, {},
                          context.name)};
}

}  // namespace

void add_sorting(std::vector<Entry>& entries) {
  Topic topic(entries, "Sorting and sets", Form::computing);
  const auto ordered = [](AnyArray (*order)(const Operand&, const SortOptions&)) {
    return [order](const Context&, const Operand& x, std::int64_t axis, bool descending) {
      return order(x, {axis, descending});
    };
  };
  topic.add("sort(x, axis=-1, descending=)", "A sorted copy. Ties keep their order, and NaN comes last.",
            ordered(detail::sort_array));
  topic.add("argsort(x, axis=-1, descending=)",
            "The positions along the axis that the elements of `sort` come from.",
            ordered(detail::argsort_array));
  topic.add("searchsorted(sorted, values, side=left|right, sorter=)",
            "For each value, the position at which inserting it would keep `sorted` in order.",
            [](const Context& context, const AnyArray& sorted, const Input& values, Side side,
               const std::optional<AnyArray>& sorter) {
              const DType type =
                  detail::common_type(context.promotion, std::array{Input(sorted), values}, context.name);
              return detail::searchsorted_array(sorted, values.operand, type, {side, sorter});
            });
  topic.add("nonzero(x)", "For each axis, the positions of the elements that are not zero.",
            [](const Context&, const AnyArray& x) { return detail::find_nonzero(x); });
  topic.add("isin(x, members, invert=)", "Whether each element of `x` is among the members.",
            [](const Context& context, const Expr& x, const Expr& members, bool invert) {
              const Expr found = is_member(context, x, members);
              return invert ? ~found : found;
            });
  topic.add("unique_values(x)", "The distinct elements, in rising order. Every NaN is one of its own.",
            [](const Context&, const AnyArray& x) { return detail::find_unique(x, {}).values; });

  const auto unique_with = [](detail::UniqueWanted wanted) {
    return [wanted](const Context&, const AnyArray& x) {
      const detail::UniqueParts parts = detail::find_unique(x, wanted);
      std::vector results = {parts.values};
      if (wanted.indices) results.push_back(parts.indices);
      if (wanted.inverse_indices) results.push_back(parts.inverse_indices);
      if (wanted.counts) results.push_back(parts.counts);
      return results;
    };
  };
  topic.add("unique_counts(x)", "The distinct elements, and how often each occurs.",
            unique_with({.counts = true}));
  topic.add("unique_inverse(x)", "The distinct elements, and the position among them of each element of `x`.",
            unique_with({.inverse_indices = true}));
  topic.add("unique_all(x)", "The distinct elements, where each first occurs, the inverse, and the counts.",
            unique_with({true, true, true}));
}

}  // namespace offhand::ops
