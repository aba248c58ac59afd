#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>

#include "support/recycler.hpp"

namespace offhand {

/// A vector whose first few elements need no allocation. They must not throw when they move.
template <class T, std::uint32_t few>
class SmallVector {
 public:
  SmallVector() {}  // NOLINT(modernize-use-equals-default): the union would delete it.
  SmallVector(const SmallVector& other) {
    for (const T& element : other) emplace_back(element);
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }
  ~SmallVector() { release(); }

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  auto rbegin() { return std::reverse_iterator(end()); }
  auto rend() { return std::reverse_iterator(begin()); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  T& operator[](std::size_t at) { return data_[at]; }
  const T& operator[](std::size_t at) const { return data_[at]; }
  T& back() { return data_[size_ - 1]; }

  /// The arguments must not be its own elements.
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    if (size_ == capacity_) reserve(2 * capacity());
    T* const made = std::construct_at(end(), std::forward<Arguments>(arguments)...);
    ++size_;
    return *made;
  }
  void pop_back() { std::destroy_at(data_ + --size_); }
  void clear() { std::destroy_n(data_, std::exchange(size_, 0)); }

  template <class Test>
  void erase_if(Test test) {
    for (const T* kept = std::remove_if(begin(), end(), test); end() != kept;) pop_back();
  }

  [[gnu::noinline]] void reserve(std::size_t count) {
    if (count <= capacity_) return;
    T* const larger = Recycler<T>().allocate(count);
    std::uninitialized_move_n(data_, size_, larger);
    release();
    data_ = larger;
    capacity_ = static_cast<std::uint32_t>(count);
  }

 private:
  void release() {
    std::destroy_n(data_, size_);
    if (data_ != inline_) Recycler<T>().deallocate(data_, capacity_);
  }

  void take(SmallVector& other) {
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, few);
    data_ = std::exchange(other.data_, other.inline_);
    if (data_ != other.inline_) return;
    data_ = inline_;
    std::uninitialized_move_n(other.inline_, size_, inline_);
    std::destroy_n(other.inline_, size_);
  }

  T* data_ = inline_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = few;
  union {
    T inline_[few];
  };
};

}  // namespace offhand
