// Copying, rebinding and dropping a handle.
#include <exception>
#include <utility>

#include "exec/faults/rebinding.hpp"
#include "ops/handles/arrays.hpp"
#include "support/stack.hpp"

namespace offhand {

struct detail::Rebound {
  exec::Rebinding rebinding;
  /// The first value, if the handle was used with it: a copy taken then may have outlived this one.
  std::weak_ptr<const ArrayImpl> first;
  std::uint64_t made_at;
};

namespace {

using Impl = std::shared_ptr<const detail::ArrayImpl>;

const graph::View& view_in(const Impl& impl) { return impl->handle.view(); }

bool is_own(const Impl& impl) {
  const graph::Node& node = *view_in(impl).node;
  return impl.use_count() == 1 && node.handles == 1 && node.sharers == 0;
}

bool are_same_elements(const Impl& left, const Impl& right) {
  return view_in(left).node == view_in(right).node && view_in(left).layout == view_in(right).layout;
}

std::uint64_t tick() { return graph::copy_clock.fetch_add(1, std::memory_order_relaxed) + 1; }

}  // namespace

bool ops::is_only_handle(const AnyArray& array) { return is_own(detail::Access::impl(array)); }

void detail::Access::mark_view(AnyArray& array) {
  array.origin_ = AnyArray::Origin::view;
  array.sharing_ = 1;
  array.bound_at_ = tick();
}

AnyArray::AnyArray() noexcept = default;

AnyArray::AnyArray(const AnyArray& other) noexcept
    : impl_(other.impl_),
      origin_(Origin::copy),
      sharing_(static_cast<std::uint32_t>(impl_.use_count())),
      bound_at_(tick()) {
  detail::Access::mark_used(other);
}

// A rebound value that is moved out or returned has not been dropped.
AnyArray::AnyArray(AnyArray&& other) noexcept
    : impl_(std::move(other.impl_)),
      origin_(std::exchange(other.origin_, Origin::own)),
      used_(other.used_),
      sharing_(other.sharing_),
      bound_at_(other.bound_at_) {
  other.rebound_.reset();
}

AnyArray& AnyArray::operator=(const AnyArray& other) & noexcept {
  detail::Access::mark_used(other);
  rebind(other.impl_, false);
  return *this;
}

AnyArray& AnyArray::operator=(AnyArray&& other) & noexcept {
  if (this == &other) return *this;
  other.rebound_.reset();
  rebind(std::move(other.impl_), std::exchange(other.origin_, Origin::own) == Origin::view);
  return *this;
}

void AnyArray::rebind(Impl impl, bool moves_view) noexcept {
  // Nothing is computed from an empty array, so nothing would show that it was used.
  const bool has_elements =
      impl_ && impl && view_in(impl_).layout.size() > 0 && view_in(impl).layout.size() > 0;
  if (has_elements && are_same_elements(impl_, impl)) return impl_.swap(impl);

  if (const Origin origin = std::exchange(origin_, Origin::own); origin != Origin::own && has_elements) {
    // A container replaces and shifts its handles as a matter of course. But `rows[0] = x` is a lost write.
    const bool is_variable = !stack_from(this).empty() || (origin == Origin::view && !moves_view);
    if (is_variable && !is_own(impl_) && impl_->read_only == nullptr) {
      rebound_ = std::make_unique<detail::Rebound>(
          detail::Rebound{exec::Rebinding(view_in(impl_).node), used_ ? impl_ : nullptr, bound_at_});
    }
  }
  if (rebound_ && (!has_elements || rebound_->rebinding.is_meant())) rebound_.reset();
  if (rebound_) {
    rebound_->rebinding.unbind(view_in(impl_).node, used_ ? bound_at_ : 0);
    graph::Node& node = *view_in(impl).node;
    is_own(impl) ? rebound_->rebinding.bind_own(node)
                 : rebound_->rebinding.bind_shared(node, rebound_->made_at);
    used_ = false;
    bound_at_ = tick();
  }
  impl_ = std::move(impl);
}

AnyArray::~AnyArray() {
  if (!rebound_ || !impl_ || rebound_->rebinding.is_meant() || std::uncaught_exceptions() > 0) return;
  if (rebound_->first.use_count() >= sharing_) return;
  graph::Node& node = *view_in(impl_).node;
  rebound_->rebinding.unbind(view_in(impl_).node, used_ ? bound_at_ : 0);
  rebound_->rebinding.drop(std::move(impl_), node);
}

}  // namespace offhand
