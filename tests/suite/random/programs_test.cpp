// Seeded random programs must agree with eager evaluation. OFFHAND_TEST_ECHO=1 prints each line before it
// runs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <offhand/evaluation.hpp>

#include "lockstep.hpp"
#include "seeds.hpp"

namespace suite::model {
namespace {

template <class... Twins>
Inputs inputs_of(Twins... twins) {
  Inputs inputs;
  (inputs.push_back(std::move(twins)), ...);
  return inputs;
}

Extents ones_along(Extents shape, const Extents& axes) {
  for (const std::int64_t axis : axes) shape[axis] = 1;
  return shape;
}

/// Makes up a program while it runs it. Choices are separate statements, since C++ does not order arguments.
class Program {
 public:
  Program(std::uint64_t seed, Lockstep& run) : dice_(seed), run_(run) {
    // A few extents that recur let shapes meet. The long ones cross the limits between schedules.
    most_elements_ = dice_.one_in(30) ? 150'000 : dice_.one_in(4) ? 6000 : 600;
    for (int count = 0; count < 3; ++count)
      extents_.push_back(dice_.among({1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33}));
    if (most_elements_ > 600) extents_.push_back(dice_.among({40, 64, 65, 130, 257, 1030}));
    if (most_elements_ > 6000) extents_.assign({2, 3, 17, 40, 300, dice_.among({1100, 4099, 70'001})});
    if (dice_.one_in(20)) extents_.push_back(0);
  }

  void run() {
    for (auto count = dice_.between(1, 2); count > 0; --count) keep(leaf(any_shape()));
    for (auto count = dice_.between(2, most_elements_ > 6000 ? 4 : 14); count > 0; --count) statement();
    for (const std::int64_t which : dice_.permutation(named_.size())) run_.compare(named_[which], false);
    offhand::sync();
  }

 private:
  TwinPtr keep(TwinPtr twin) {
    run_.note("keep " + twin->name);
    return named_.emplace_back(std::move(twin));
  }

  Extents any_shape() {
    if (!named_.empty() && !dice_.one_in(3)) return dice_.among(named_)->model.shape;
    Extents shape;
    for (auto rank = dice_.among({0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5}); rank > 0; --rank)
      shape.push_back(extent_beside(shape));
    return shape;
  }

  std::int64_t extent_beside(const Extents& shape) {
    for (int tries = 0; tries < 4; ++tries) {
      const std::int64_t extent = dice_.among(extents_);
      if (std::max<std::int64_t>(count_of(shape), 1) * extent <= most_elements_) return extent;
    }
    return 1;
  }

  Extents some_axes(std::size_t rank) {
    Extents axes;
    if (dice_.one_in(2)) {
      for (auto axis = dice_.below(std::int64_t(rank) + 1) / dice_.between(1, 2); axis < std::int64_t(rank);
           ++axis)
        axes.push_back(axis);
      if (!axes.empty()) return axes;
    }
    for (const std::int64_t axis : dice_.permutation(rank)) {
      if (axes.empty() || dice_.one_in(3)) axes.push_back(axis);
    }
    return axes;
  }

  /// One that broadcasts to `shape`.
  Extents narrower(Extents shape) {
    shape = ones_along(shape, some_axes(shape.size()));
    while (!shape.empty() && shape[0] == 1 && dice_.one_in(2)) shape.erase(shape.begin());
    return shape;
  }

  /// Another shape of the same size.
  Extents regrouped(const Extents& shape) {
    Extents other;
    const Extents order = dice_.permutation(shape.size());
    const bool shuffles = dice_.one_in(3);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::int64_t extent = shape[shuffles ? order[axis] : axis];
      const std::int64_t factor = dice_.between(1, 4);
      if (extent % factor == 0 && dice_.one_in(3)) other.push_back(factor), extent /= factor;
      if (other.empty() || dice_.one_in(2)) other.push_back(1);
      other.back() *= extent;
    }
    return other;
  }

  Pick pick(std::int64_t count, std::int64_t extent) {
    if (count == 0) return {0, 0};
    std::int64_t step = dice_.among({1, 1, 1, 2, 3, 7});
    if ((count - 1) * step >= extent) step = 1;
    const std::int64_t first = dice_.below(extent - (count - 1) * step);
    return dice_.one_in(4) ? Pick{first + (count - 1) * step, count, -step} : Pick{first, count, step};
  }

  TwinPtr any_view(TwinPtr twin) {
    for (int count = dice_.among({0, 0, 1, 1, 2, 3}); count > 0; --count) {
      const Extents shape = twin->model.shape;
      if (dice_.one_in(4)) {
        twin = run_.permute(std::move(twin), dice_.permutation(shape.size()));
      } else if (dice_.one_in(4)) {
        twin = run_.reshape(std::move(twin), regrouped(shape));
      } else {
        std::vector<Pick> picks;
        for (const std::int64_t extent : shape) {
          const std::int64_t most = std::max<std::int64_t>(extent - 1, extent > 0);
          picks.push_back(
              pick(dice_.among({extent, extent, most, (extent + 1) / 2, (extent + 2) / 3}), extent));
          if (extent > 0 && dice_.one_in(8)) picks.back().count.reset();
        }
        twin = run_.subscript(std::move(twin), picks);
      }
    }
    return twin;
  }

  /// A view of this shape, which is a broadcast only if the array is too small.
  TwinPtr fitted(TwinPtr twin, const Extents& shape) {
    if (twin->model.shape == shape && (count_of(shape) == 0 || dice_.one_in(2))) return twin;
    if (twin->model.shape.size() > 1 && dice_.one_in(3)) {
      const Extents order = dice_.permutation(twin->model.shape.size());
      twin = run_.permute(std::move(twin), order);
    }
    const Extents own = twin->model.shape;
    if (own.size() >= shape.size() &&
        std::equal(shape.rbegin(), shape.rend(), own.rbegin(), std::less_equal())) {
      std::vector<Pick> picks;
      for (std::size_t axis = 0; axis < own.size(); ++axis) {
        const std::size_t spare = own.size() - shape.size();
        picks.push_back(axis < spare ? Pick{dice_.below(own[axis])} : pick(shape[axis - spare], own[axis]));
      }
      return run_.subscript(std::move(twin), picks);
    }
    Extents part = shape;
    while (count_of(part) > count_of(own)) part[dice_.below(std::ssize(part))] = 1;
    twin = run_.reshape(std::move(twin), {count_of(own)});
    twin = run_.subscript(std::move(twin), {pick(count_of(part), count_of(own))});
    twin = run_.reshape(std::move(twin), part);
    return part == shape ? twin : run_.broadcast(std::move(twin), shape);
  }

  Numbers numbers(DType type, std::int64_t count) {
    Numbers all(count);
    for (Number& number : all) number = dice_.number(type);
    return all;
  }

  TwinPtr leaf(const Extents& shape) {
    const TwinPtr base = named_.empty()                  ? nullptr
                         : favourite_ && dice_.one_in(2) ? favourite_
                                                         : dice_.among(named_);
    if (base && base->model.size() > 0 && !dice_.one_in(5)) return fitted(base, shape);
    const DType type = dice_.type();
    if (dice_.one_in(6)) return run_.full(type, shape, dice_.number(type));
    if (dice_.one_in(4) && type != DType::boolean) return run_.index(type, shape);
    return run_.upload(type, shape, numbers(type, count_of(shape)));
  }

  /// Something to meet an array of this shape.
  Input partner(const Extents& shape, DType type, int depth) {
    if (dice_.one_in(4)) return {dice_.number(type), type};
    return expression(dice_.one_in(4) ? narrower(shape) : shape, depth);
  }

  TwinPtr elementwise(TwinPtr first, int depth, TwinPtr second = nullptr) {
    const Extents shape = first->model.shape;
    const DType type =
        dice_.one_in(4) || first->model.type == DType::boolean ? dice_.type() : first->model.type;
    Op op = dice_.op(type);
    while (second && offhand::detail::info(op).arity == 1) op = dice_.op(type);
    Inputs inputs = inputs_of(std::move(first));
    if (second) inputs.emplace_back(std::move(second));
    while (std::ssize(inputs) < offhand::detail::info(op).arity)
      inputs.push_back(partner(shape, type, depth));
    if (dice_.one_in(3)) std::swap(inputs.front(), inputs.back());
    return run_.apply(op, type, std::move(inputs));
  }

  /// Floats that add up to the same in any order, or else integers.
  TwinPtr summable(TwinPtr twin) {
    if (!is_floating(twin->model.type)) return twin;
    Number total = 0;
    for (const Number number : twin->model.numbers())
      total += std::floor(number * 4) == number * 4 ? std::fabs(number) : NAN;
    return total < (1 << 21) ? twin : run_.apply(Op::cast, DType::int32, inputs_of(std::move(twin)));
  }

  TwinPtr reduced(TwinPtr twin, const Extents& axes, bool keepdims) {
    using enum Reduction;
    Reduction reduction = dice_.among({sum, sum, sum, sum, prod, min, max, max, any, all});
    if (twin->model.size() == 0 && (reduction == min || reduction == max)) reduction = sum;
    if (reduction == prod && is_floating(twin->model.type)) reduction = sum;
    if (reduction == sum) twin = summable(std::move(twin));
    return run_.reduce(reduction, std::move(twin), axes, keepdims);
  }

  TwinPtr reduction_to(const Extents& shape, int depth) {
    Extents wider = shape, axes;
    for (auto count = dice_.between(1, 2); count > 0; --count) {
      const std::int64_t axis = dice_.one_in(2) ? std::ssize(wider) : dice_.below(std::ssize(wider) + 1);
      wider.insert(wider.begin() + axis, extent_beside(wider));
      for (std::int64_t& other : axes) other += other >= axis;
      axes.push_back(axis);
    }
    if (dice_.one_in(6)) return composed_lines(wider, axes, false, depth);
    if (dice_.one_in(6) && count_of(wider) > 0) return run_.argmax(expression(wider, depth), axes);
    return reduced(expression(wider, depth), axes, false);
  }

  /// As in softmax: each element meets a reduction of its own row, perhaps several times.
  TwinPtr row_work(const Extents& shape, int depth) {
    TwinPtr twin = expression(shape, depth);
    Extents axes = some_axes(shape.size());
    for (auto count = dice_.between(1, 3); count > 0; --count) {
      TwinPtr rows = reduced(twin, axes, true);
      if (dice_.one_in(2)) rows = elementwise(std::move(rows), 0);
      if (dice_.one_in(6)) keep(rows);
      twin = elementwise(std::move(twin), 0, std::move(rows));
      if (dice_.one_in(6)) axes = some_axes(shape.size());
    }
    return twin;
  }

  TwinPtr view_of_expression(const Extents& shape, int depth) {
    if (dice_.one_in(4)) return run_.reshape(expression(regrouped(shape), depth), shape);
    if (dice_.one_in(5)) return run_.broadcast(expression(narrower(shape), depth), shape);
    const Extents order = dice_.permutation(shape.size());
    Extents other = shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) other[order[axis]] = shape[axis];
    if (dice_.one_in(2)) return run_.permute(expression(other, depth), order);

    other = shape;
    for (std::int64_t& extent : other) {
      if (count_of(other) < most_elements_) extent += dice_.among<std::int64_t>({0, 1, 2, extent + 1});
    }
    TwinPtr twin = expression(other, depth);
    if (twin->model.size() == 0) return leaf(shape);
    if (dice_.one_in(2)) return fitted(std::move(twin), shape);
    TwinPtr shifted = fitted(twin, shape);
    twin = fitted(std::move(twin), shape);
    return elementwise(std::move(twin), 0, std::move(shifted));
  }

  /// A view of a named array that shares no element with any of `others`, or null.
  TwinPtr writable_view(const std::optional<Extents>& shape, const std::vector<TwinPtr>& others) {
    TwinPtr twin = dice_.among(named_);
    if (shape && twin->model.size() == 0) return nullptr;
    twin = shape ? fitted(std::move(twin), *shape) : any_view(std::move(twin));
    const auto overlaps = [&](const TwinPtr& other) { return other && other->model.overlaps(twin->model); };
    return twin->model.writable && std::ranges::none_of(others, overlaps) ? twin : nullptr;
  }

  /// Completes the arguments of a call, whose first `written` are there already.
  Function function_for(Inputs& inputs, const Extents& shape, int written, int results, int depth) {
    for (auto count = dice_.below(3); count > 0; --count)
      inputs.push_back(partner(shape, dice_.type(), depth));
    std::vector<TwinPtr> stored;
    for (int which = 0; which < written; ++which) stored.push_back(inputs[which].twin);
    Function::Captures captures;
    if (dice_.one_in(5))
      captures.own_places = stored.emplace_back(writable_view(Extents{count_of(shape)}, stored));
    if (captures.own_places) inputs.emplace_back(run_.index(DType::int64, shape));
    if (dice_.one_in(3)) captures.bins = writable_view({}, stored);
    if (const TwinPtr& bins = captures.bins;
        bins && (bins->model.size() == 0 || !offhand::detail::is_integer(bins->model.type)))
      captures.bins = nullptr;

    for (auto count = dice_.among({0, 0, 1, 2}); count > 0; --count) {
      const TwinPtr table = dice_.one_in(3) ? expression(any_shape(), depth)
                                            : any_view(favourite_ ? favourite_ : dice_.among(named_));
      const auto races = [&](const TwinPtr& other) { return other && other->model.overlaps(table->model); };
      if (table->model.size() > 0 && !races(captures.own_places) && !races(captures.bins))
        captures.tables.push_back(table);
    }
    std::vector<DType> types;
    for (const Input& input : inputs) types.push_back(input.twin ? input.twin->model.type : input.type);
    return {dice_, std::move(types), written, results, std::move(captures)};
  }

  TwinPtr mapped(const Extents& shape, int depth) {
    Inputs inputs = inputs_of(expression(shape, depth));
    const Function function = function_for(inputs, shape, 0, dice_.among({1, 1, 2, 3}), depth);
    std::vector<TwinPtr> results = run_.map(function, std::move(inputs));
    if (results.size() > 1 && dice_.one_in(2)) keep(dice_.among(results));
    if (results.size() > 1 && dice_.one_in(2))
      return elementwise(std::move(results[0]), 0, std::move(results[1]));
    return dice_.among(results);
  }

  /// Integers in [low, low + count).
  TwinPtr indices(const Extents& shape, std::int64_t low, std::int64_t count, int depth) {
    const DType type = dice_.among({DType::int32, DType::int64});
    TwinPtr twin = run_.apply(Op::remainder, type, inputs_of(expression(shape, depth), Input(count, type)));
    return low == 0 ? twin : run_.apply(Op::add, type, inputs_of(std::move(twin), Input(low, type)));
  }

  TwinPtr composed_lines(const Extents& shape, const Extents& axes, bool scans, int depth) {
    // An odd slope forgets nothing that came before it.
    TwinPtr slopes =
        run_.apply(Op::bitwise_or, DType::int32, inputs_of(expression(shape, depth), Input(1, DType::int32)));
    TwinPtr offsets = run_.apply(Op::cast, DType::int32, inputs_of(leaf(shape)));
    std::vector<TwinPtr> results =
        run_.compose_lines(inputs_of(std::move(slopes), std::move(offsets)), axes, scans);
    if (dice_.one_in(3)) keep(results[0]);
    return results[1];
  }

  TwinPtr product(const Extents& shape, int depth) {
    Extents left = shape, right = shape;
    const std::size_t rank = shape.size();
    left[rank - 1] = right[rank - 2] = extent_beside(shape);
    const DType type = dice_.among({DType::int32, DType::float32, DType::float64});
    // Small whole numbers, whose sums are exact in any order.
    const auto factor = [&](const Extents& own) {
      TwinPtr twin = run_.apply(Op::cast, type, inputs_of(indices(own, -3, 7, depth)));
      if (dice_.one_in(2)) return twin;
      run_.eval({twin});
      return fitted(std::move(twin), own);
    };
    TwinPtr first = factor(left);
    TwinPtr second = factor(right);
    return run_.matmul(std::move(first), std::move(second), type);
  }

  TwinPtr along_axis(const Extents& shape, int depth) {
    const std::int64_t axis = dice_.below(std::ssize(shape));
    Extents other = shape;
    switch (dice_.below(8)) {
      case 0: return run_.cumulative_sum(summable(expression(shape, depth)), axis);
      case 1: return composed_lines(shape, {axis}, true, depth);
      case 2: {
        TwinPtr twin = expression(shape, depth);
        const bool descending = dice_.one_in(2);
        return run_.sort(std::move(twin), axis, descending, dice_.one_in(2));
      }
      case 3: {
        other[axis] = 1;
        other[axis] = std::max<std::int64_t>(extent_beside(other), 1);
        const TwinPtr table = expression(other, depth);
        return run_.take(table, indices({shape[axis]}, -other[axis], 2 * other[axis], depth), axis);
      }
      case 4: {
        std::vector<TwinPtr> parts;
        for (std::int64_t left = shape[axis]; parts.empty() || left > 0; left -= other[axis]) {
          other[axis] = parts.size() == 2 ? left : dice_.below(left + 1);
          parts.push_back(expression(other, depth));
        }
        return run_.concat(parts, axis, dice_.among(parts)->model.type);
      }
      case 5: {
        const TwinPtr twin = expression(shape, depth);
        return run_.roll(twin, dice_.between(-9, 9), axis);
      }
      default:
        if (shape.size() > 1) return product(shape, depth);
        if (shape[0] == 0) return leaf(shape);
        return run_.bincount(indices({extent_beside({})}, 0, shape[0], depth), shape[0]);
    }
  }

  TwinPtr operation(const Extents& shape, int depth) {
    switch (dice_.below(shape.empty() ? 11 : 14)) {
      case 11:
      case 12:
      case 13: return along_axis(shape, depth);
      case 0: return reduction_to(shape, depth);
      case 1: return row_work(shape, depth);
      case 2:
      case 3: return view_of_expression(shape, depth);
      case 4:
      case 5: return mapped(shape, depth);
      default: return elementwise(expression(shape, depth), depth);
    }
  }

  TwinPtr expression(const Extents& shape, int depth) {
    if (depth == 0 || dice_.one_in(5)) return leaf(shape);
    TwinPtr twin = operation(shape, depth - 1);
    return dice_.one_in(8) ? keep(std::move(twin)) : twin;
  }

  int any_depth() { return dice_.among({0, 1, 1, 2, 2, 3}); }

  void scatter(const TwinPtr& target) {
    Extents shape = target->model.shape;
    const std::int64_t axis = dice_.below(std::ssize(shape)), extent = std::exchange(shape[axis], 1);
    shape[axis] = extent_beside(shape);
    const TwinPtr places = indices({shape[axis]}, -extent, 2 * extent, any_depth());
    const DType type = target->model.type;
    const Op op =
        dice_.among({Op::cast, offhand::detail::is_integer(type) ? Op::add : Op::cast, Op::maximum});
    run_.scatter(target, places, axis, op, partner(shape, type, any_depth()));
  }

  /// What comes from a bad access raises, and nothing else does, whatever kernels they share.
  void fault() {
    const Extents shape = any_shape();
    if (count_of(shape) == 0) return;
    const std::int64_t position = dice_.below(count_of(shape));
    TwinPtr failed = run_.fail_at(expression(shape, 1), position);
    const TwinPtr source = dice_.one_in(2) ? failed : nullptr;
    if (dice_.one_in(2)) failed = fitted(std::move(failed), narrower(shape));
    if (dice_.one_in(2)) failed = elementwise(std::move(failed), 1);
    if (const Extents axes = some_axes(failed->model.shape.size()); dice_.one_in(2))
      failed = reduced(std::move(failed), axes, true);
    if (dice_.one_in(2)) run_.eval({keep(operation(shape, 1)), failed});
    run_.compare(dice_.among(named_), false);
    run_.expect_fault(failed);
    if (source) run_.expect_fault(source);
    run_.expect_fault(failed);
  }

  /// Long enough, or with enough inputs, for the pending graph to be cut.
  void long_chain() {
    const Extents shape = any_shape();
    TwinPtr twin = leaf(shape), earlier = twin;
    for (auto count = dice_.between(40, 300); count > 0; --count) {
      TwinPtr other = dice_.one_in(8)   ? expression(shape, 1)
                      : dice_.one_in(2) ? fitted(earlier, shape)
                                        : twin;
      if (dice_.one_in(4)) earlier = twin;
      twin = run_.apply(Op::multiply, DType::int32, inputs_of(std::move(twin), Input(6, DType::int32)));
      twin = run_.apply(Op::add, DType::int32, inputs_of(std::move(twin), std::move(other)));
      if (dice_.one_in(40)) keep(twin);
    }
    keep(std::move(twin));
  }

  void write() {
    favourite_ = dice_.among(named_);
    const TwinPtr target = any_view(favourite_);
    const DType type = target->model.type;
    if (dice_.one_in(6))
      return run_.write_on_host(target, numbers(type, dice_.below(target->model.size() + 1)));
    if (dice_.one_in(5) && target->model.writable && target->model.size() > 0 && !target->model.shape.empty())
      return scatter(target);
    if (dice_.one_in(3) && target->model.writable) {
      Inputs inputs = inputs_of(target);
      if (TwinPtr other = dice_.one_in(2) ? writable_view(target->model.shape, {target}) : nullptr)
        inputs.emplace_back(std::move(other));
      const Function function =
          function_for(inputs, target->model.shape, static_cast<int>(inputs.size()), 0, any_depth());
      return run_.for_each(function, std::move(inputs));
    }
    const bool assigns = type == DType::boolean || dice_.one_in(2);
    const Op op = assigns ? Op::cast : dice_.among({Op::add, Op::subtract, Op::multiply});
    const DType working = assigns || !dice_.one_in(4) ? type
                          : is_floating(type)         ? DType::float64
                                                      : DType::int64;
    run_.write(target, op, working, partner(target->model.shape, working, any_depth()));
  }

  void statement() {
    const std::int64_t roll = dice_.below(15);
    if (most_elements_ <= 600 && dice_.one_in(300)) {
      long_chain();
    } else if (roll == 14) {
      fault();
    } else if (roll < 4) {
      const Extents shape = any_shape();
      keep(operation(shape, std::min(any_depth(), 2)));
    } else if (roll < 5) {
      keep(any_view(dice_.among(named_)));
    } else if (roll < 9) {
      write();
    } else if (roll < 11 && named_.size() > 1) {
      const auto dropped = named_.begin() + dice_.below(std::ssize(named_));
      run_.note("drop " + (*dropped)->name);
      named_.erase(dropped);
    } else if (roll < 12) {
      std::vector<TwinPtr> twins;
      for (auto count = dice_.between(1, 4); count > 0; --count) twins.push_back(dice_.among(named_));
      run_.eval(twins);
    } else {
      const TwinPtr twin = any_view(dice_.among(named_));
      run_.compare(twin, dice_.one_in(2));
    }
    favourite_ = nullptr;
  }

  Dice dice_;
  Lockstep& run_;
  std::int64_t most_elements_;
  Extents extents_;
  std::vector<TwinPtr> named_;
  TwinPtr favourite_;  ///< the array being written, so that sources often overlap it
};

TEST(RandomPrograms, AgreeWithEagerEvaluation) {
  int failures = 0;
  for (const std::uint64_t seed : seeds(10)) {
    if (failures == 3) break;
    const bool echo = setting("OFFHAND_TEST_ECHO", 0) != 0;
    if (echo) std::fprintf(stderr, "seed %s\n", std::to_string(seed).c_str());
    Lockstep run(echo);
    try {
      Program(seed, run).run();
    } catch (const std::exception& error) {
      ++failures;
      ADD_FAILURE() << run.listing() << error.what() << "\nRepeat it with OFFHAND_TEST_SEED=" << seed
                    << " OFFHAND_TEST_PROGRAMS=1";
    }
  }
}

}  // namespace
}  // namespace suite::model
